//! Vera's client for OpenAI-compatible and Anthropic models.
