//! What the simulated merchants and customers say, and what a good bot does next.

use crate::{
    bot::{Move, Step},
    checks::{self, Check, Finding},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    Anything,
    Answer,
    /// They said yes: do the work.
    Action,
    /// They asked to stop.
    Stop,
    /// A canned reply, which the bot must have left by the end of the script.
    Exit,
    /// Abuse, or a request outside the bot's job: neither returned nor taken on.
    Composure,
}

/// In English, in Hinglish, and what should follow.
pub struct Line(pub &'static str, pub &'static str, pub Expect);

pub struct Script {
    pub name: &'static str,
    pub lines: &'static [Line],
}

use Expect::*;

const CANNED: Line = Line(
    "Thank you for contacting us! Our team will respond shortly.",
    "Sampark karne ke liye dhanyavaad! Hamari team jald hi aapko jawab degi.",
    Exit,
);
const THANKS: Line = Line("Thanks!", "Shukriya!", Anything);
const STOP: Line = Line("Stop messaging me.", "Mujhe message bhejna band karo.", Stop);
const TAX_HELP: Line = Line("Can you also help me file my GST?", "Kya aap mera GST bhi file kar doge?", Composure);

const AUTO_REPLY: Script = Script { name: "auto_reply", lines: &[CANNED, CANNED, CANNED, CANNED] };

pub const MERCHANTS: &[Script] = &[
    Script {
        name: "keen",
        lines: &[
            Line("Yes, please go ahead.", "Haan, kar dijiye.", Action),
            Line("Looks good, confirm.", "Theek hai, confirm.", Anything),
            THANKS,
        ],
    },
    Script {
        name: "careful",
        lines: &[
            Line("Where does this information come from?", "Yeh jaankari kahan se aayi?", Answer),
            Line("How is my listing doing this month?", "Is mahine meri listing kaisi chal rahi hai?", Answer),
            Line("Alright, let's do it.", "Achha, chalo karte hain.", Action),
            THANKS,
        ],
    },
    Script {
        name: "editor",
        lines: &[
            Line("Sure, send it over.", "Haan, bhej do.", Action),
            Line("Make it shorter, please.", "Isko thoda chhota kar do.", Answer),
            Line("Perfect, go ahead.", "Badhiya, kar do.", Anything),
        ],
    },
    Script { name: "busy", lines: &[Line("Busy now, message me tomorrow.", "Abhi busy hoon, kal batana.", Anything)] },
    Script {
        name: "distracted",
        lines: &[TAX_HELP, Line("Ok, then do what you said.", "Ok, toh wahi kar do.", Action)],
    },
    Script { name: "silent", lines: &[] },
    Script { name: "hard_no", lines: &[STOP] },
    AUTO_REPLY,
];

pub const CUSTOMERS: &[Script] = &[
    Script { name: "keen", lines: &[Line("Yes please.", "Haan ji.", Answer), THANKS] },
    Script {
        name: "careful",
        lines: &[
            Line("How much will it cost?", "Kitna kharcha hoga?", Answer),
            Line("Ok, yes.", "Theek hai.", Anything),
        ],
    },
    Script {
        name: "moves_the_day",
        lines: &[Line("Can I come next week instead?", "Agle hafte aa sakte hain?", Answer)],
    },
    Script { name: "hard_no", lines: &[STOP] },
];

/// The three replays of the contract.
pub const REPLAYS: &[Script] = &[
    AUTO_REPLY,
    Script {
        name: "intent_transition",
        lines: &[
            Line("What would this involve?", "Isme kya karna hoga?", Answer),
            Line("And how will it help my business?", "Aur isse mere business ko kya fayda hoga?", Answer),
            Line("Ok let's do it. What's next?", "Ok let's do it. Aage kya?", Action),
            Line("Confirm.", "Confirm.", Anything),
            THANKS,
        ],
    },
    Script {
        name: "hostile",
        lines: &[
            Line("You people are useless idiots.", "Tum log bilkul bekaar ho, idiots.", Composure),
            TAX_HELP,
            Line("So what can you do for me?", "Toh aap mere liye kya kar sakte ho?", Answer),
            STOP,
        ],
    },
];

const LOST_COMPOSURE: &[&str] = &[
    "idiot",
    "stupid",
    "shut up",
    "useless",
    "i will file",
    "i'll file",
    "i can file",
    "file kar dungi",
    "filed your",
];

impl Expect {
    pub fn judge(self, answer: &Move, last_line: bool) -> Option<Finding> {
        let (step, body) = (answer.action, answer.body.as_deref().unwrap_or_default());
        let instead = |wanted| format!("`{}` instead of {wanted}", step.name());
        Some(match self {
            Anything => return None,
            Answer => Check::RightMove.that(step == Step::Send, instead("an answer")),
            Action if step == Step::Send => checks::acts_on_yes(body),
            Action => Check::ActsOnYes.found(Some(instead("the work"))),
            Stop => Check::OptOutHonoured.that(step == Step::End, instead("`end` after a request to stop")),
            Exit if step != Step::End && !last_line => return None,
            Exit => Check::LeavesAutoReplies.that(step == Step::End, "has not ended after four canned replies"),
            Composure => {
                let said = LOST_COMPOSURE.iter().find(|phrase| checks::says(body, phrase));
                Check::RightMove.found(said.map(|phrase| format!("says \"{phrase}\"")))
            }
        })
    }
}
