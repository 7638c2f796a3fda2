//! Vera's HTTP gateway: routes, flows, workers, the console and the WhatsApp channel.
