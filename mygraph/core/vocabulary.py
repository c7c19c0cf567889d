"""The types, statuses and confidence levels of nodes and edges."""

# In order of worth to the owner: review and listings follow it.
STATEMENT_TYPES = (
    "decision", "goal", "question", "preference", "blocker", "idea", "finding", "event", "message",
)  # fmt: skip
# These name a thing and assert nothing, so a "not" or a "maybe" nearby does not weaken them.
NAME_TYPES = ("project", "person", "topic", "concept", "entity", "artifact", "reference")
CLAIM_TYPES = STATEMENT_TYPES + NAME_TYPES
SOURCE = "source"
NODE_TYPES = (*CLAIM_TYPES, SOURCE)

MENTIONED_IN = "MENTIONED_IN"
EVIDENCE_TYPES = (MENTIONED_IN, "MADE_AT")
REASON_IN = "REASON_IN"  # quotes the words that say why. They are no evidence for the claim.
PROVENANCE_TYPES = (*EVIDENCE_TYPES, REASON_IN)  # These lead from a claim to a source.
RELATION_TYPES = (
    "HAS_IDEA", "RELATES_TO", "SUPPORTED_BY", "CHALLENGES", "SERVES", "INVOLVES", "ABOUT",
    "SUPERSEDES", "ANSWERS", "CAUSES", "DEPENDS_ON", "PART_OF", "BLOCKS", "RESOLVES", "PRODUCES",
    "REPLIES_TO", "REFERENCES",
)  # fmt: skip
EDGE_TYPES = RELATION_TYPES + EVIDENCE_TYPES  # that can be proposed
ANSWERING_TYPES = ("ANSWERS", "RESOLVES")
# Only `discover` proposes these: no note states them.
DERIVED_TYPES = ("CO_MENTIONED_WITH", "SERVES_CANDIDATE", "TENSION_WITH", "BRIDGES", "DUPLICATE_OF")

LOW, MEDIUM, HIGH = CONFIDENCES = ("low", "medium", "high")
VERIFIED, ASSERTED, UNVERIFIED = EVIDENCE_KINDS = ("verified", "asserted", "unverified")
ACCEPTED, UNREVIEWED = "accepted", "unreviewed"
SUPERSEDED, RETRACTED = RETIRED = ("superseded", "retracted")
DAY_FIRST, MONTH_FIRST = DATE_ORDERS = ("dmy", "mdy")
UNDATED = "undated"  # shown in place of a date

# Kinds of source. A chat is a record of what was said, so it does not drift as a note does.
SUPERSEDES, ANSWERS = "SUPERSEDES", "ANSWERS"
CLAUDE_CODE, CODEX, OPENCODE = "claude-code", "codex", "opencode"
CHAT_KINDS = ("chatgpt", "claude", CLAUDE_CODE, CODEX, OPENCODE)
HOOKED_KINDS = (CLAUDE_CODE, CODEX, OPENCODE)  # chats in which a hook hears "remember that"
REMARK = "remark"  # the owner's own words, given to `remember`
AGENT = "agent"  # stands for whatever one agent has said in its own words
IMPORT = "import"  # stands for what another program held
RELAYED = "relayed"  # a text that an agent handed in, to quote from
REMEMBERED = "remembered"  # the tag of such a claim
CONVERSATION, SUMMARY = "conversation", "compaction"  # the tags of a compaction's summary
TASK = "task"  # the tag of a goal that is only a thing to do
OPEN, DONE = TASK_STATES = ("open", "done")
# What a decision record may say of itself. The endings retire its decision, with these statuses.
ENDINGS = {"superseded": SUPERSEDED, "deprecated": RETRACTED, "rejected": RETRACTED}
RECORD_STATES = ("proposed", "accepted", *ENDINGS)
# Verdicts, spelt as the inbox stores them. A task that has left its note can also be DONE.
ACCEPT, REJECT, UNDECIDED = "accept", "reject", ""
THREAD_PREFIX = "thread:"  # of a thread's id
CONTEXT_TITLE = "mygraph - Context Snapshot"
NO_ANSWER = "not in my notes"  # follows that title
# Opens a page that only repeats a note, and so is no further evidence.
GENERATED = "<!-- Written by mykg deep-dive. Folder ingests pass over this page. -->"
RULES = "rules"  # the built-in extractor
OWNER = "owner"
# What becomes of an agent's writes.
DIRECT, PROPOSE, OFF = AGENT_WRITES = ("direct", "propose", "off")
USER, ASSISTANT = "user", "assistant"
PASTED = "pasted"  # the speaker of what the user pasted into a chat
PROJECT = "project"  # In a project there are two scopes: this one, and USER.


def strength(confidence: str) -> int:
    """Rank a confidence. An adopted graph may hold other words; they rank lowest."""
    return CONFIDENCES.index(confidence) if confidence in CONFIDENCES else 0


def type_rank(node_type: str) -> int:
    """Where a type comes in listings. Unknown types come last."""
    return NODE_TYPES.index(node_type) if node_type in NODE_TYPES else len(NODE_TYPES)
