"""English words by the part that they play, so that the classifier carries over to unmet words."""

from mygraph.core.words import wordlist, words

# Verbs of doing, in the form that a task or an order has: "Renew the lease".
VERBS = wordlist(
    """accept adapt add address adjust adopt aim align allocate allow amend analyse analyze announce
    answer apply appoint approve archive arrange ask assess assign attach attend audit automate
    avoid back backport ban benchmark block book bring build bump buy calibrate call cancel capture
    change chase check choose circulate clarify clean clear close collect combine comment commit
    communicate compare compile complete configure confirm connect consolidate consult contact
    continue convert coordinate copy correct create cut debug decide decommission define delay
    delete deliver demo deny deploy deprecate describe design destroy determine develop dig disable
    distribute do document double download draft draw drive drop edit email enable encourage
    enforce ensure escalate establish estimate evaluate examine expand experiment explain explore
    export expose extend extract fetch figure file fill finalise finalize find finish fix flag focus
    follow forbid forward freeze gather generate get give go grant hand handle help hire hold host
    identify implement import improve include increase inform install integrate interview introduce
    invest investigate invite issue join keep kick land launch lead learn leave let limit link list
    look lower mail maintain make mark measure meet mention merge message migrate monitor move
    nominate note notify open order organise organize own pair pause pay phone pick pilot pin ping
    plan poke polish port post postpone practice practise prep prepare present print prioritise
    prioritize proceed process produce profile promote propose prototype provide prune publish pull
    purchase pursue push put raise reach read rebase rebuild record recruit redo reduce refactor
    refresh register reject release remind remove rename renew reopen repair repeat replace reply
    report reproduce request require rerun research reserve reset resolve respond restart restore
    restrict retire return reuse revert review revise revisit revoke reword rework rewrite ring roll
    rotate run save scan schedule scope search sell send set setup share ship sign simplify sketch
    solder sort speak specify split stabilise stabilize start stay stick stop store study submit
    summarise summarize support swap sweep switch sync tag take talk tell test think tidy track
    train transfer translate treat triage try tune turn tweak update upgrade upload use validate
    verify visit wait warn watch wire withdraw work wrap write"""
)

_CLASSES = {
    "settled": """decided agreed resolved concluded settled chose chosen opted voted adopted
        approved accepted rejected declined ratified endorsed picked selected carried passed
        confirmed unanimous unanimously wontfix""",
    "outcome": """decision decisions consensus conclusion conclusions resolution agreement outcome
        verdict ruling upshot""",
    "undertook": """volunteered volunteers offered offers undertook promised committed assigned
        tasked asked""",
    "todo": "todo todos action actions task tasks ai ais followup followups homework steps step",
    "need": "need needs needed must gotta required requires",
    "will": "will shall gonna",
    "may": "could might may would can",
    "hedge": """maybe perhaps probably possibly seems seem seemed guess think thinks thought wonder
        wondering wondered feel feels felt believe believes likely hopefully ideally imo imho""",
    "if": "if unless whether suppose assuming depending",
    "not": """not no never don't doesn't didn't isn't aren't wasn't can't cannot won't haven't
        hasn't shouldn't wouldn't nobody none""",
    "be": "is are am be being",
    "was": "was were been had did",
    "have": "have has",
    "wh": "what which how who when where why",
    "the": "the a an some any each every all",
    "our": "our my their his her its",
    "it": "it this that these those them they there",
    "in": "in on at for with from of by about into as",
    "and": "and or but",
    "so": "so ok okay alright therefore thus hence then",
    "talk": """discuss discussed discussing discussion consider considering considered talked
        mentioned noted said says explained presented reported""",
    "defer": "defer deferred postponed tabled parked skip skipped punt punted revisit agenda",
    "propose": """propose proposes proposed proposal suggest suggests suggested suggestion idea
        ideas recommend recommends recommended recommendation""",
    "option": "option options alternative alternatives either pros cons versus vs",
    "want": "want wants wanted hope hoping aim aiming intend planning plan plans",
    "goal": "goal goals objective objectives target ambition",
    "like": "prefer prefers preferred love hate dislike enjoy favourite favorite rather",
    "habit": "always usually habit default",
    "blocked": "blocked blocker blocking blocks waiting awaiting pending stuck stalled",
    "cause": "because caused cause culprit due turns turned found discovered learned learnt led",
    "done": "done finished completed merged fixed closed released deployed shipped landed sent",
    "soon": """today tomorrow tonight monday tuesday wednesday thursday friday saturday sunday mon
        tue tues wed thu thurs fri eod eow asap week weekend month sprint soon later""",
    "past": "yesterday last ago already previously recently",
    "yes": "yes yeah yep agree sure fine sounds lgtm sgtm works happy good great",
    "thanks": "thanks thank welcome congrats congratulations kudos",
    "group": "team group board committee council everyone everybody members folks",
    "someone": "someone somebody anyone anybody",
}
CLASS_OF = dict.fromkeys(VERBS, "verb") | {
    word: name for name, members in _CLASSES.items() for word in members.split()
}


def is_imperative(sentence: str) -> bool:
    return next(iter(words(sentence[:40])), "") in VERBS
