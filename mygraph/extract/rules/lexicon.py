"""English words that say how a note is arranged, or that point outside their sentence."""

from mygraph.core.words import wordlist

# A title made only of these says how the note is arranged, not what it is about.
FURNITURE = wordlist(
    """about absent action ad hoc additional agenda announcement aob appendix attendance attendee
    attending background before board business call changelog check checklist comment conclusion
    consequence considered content context current daily day description detail discussion doc
    draft driver example faq follow further general goal home idea inbox index intro introduction
    issue item journal last later link list log meeting minute misc miscellaneous monthly new next
    nominated nomination note old open option outcome overview participant pending planning point
    pr present previous priority progress project proposal proposed question reading readme recap
    recording reference regression related report resource review roll scheduled scratch see
    session standup state statement status step summary sync table task team template thought tl dr
    today todo topic triage untitled upcoming update week weekly yesterday decision problem monday
    tuesday wednesday thursday friday saturday sunday user assistant first second third available
    recorded video watch main key perhaps observation relation fact learning chat january february
    march april june july august september october november december"""
)
# Outside a dated note, "Goals" or "Meetings" can well be the subject. These never are.
UNTITLED = wordlist(
    "agenda changelog chat contents draft home inbox index note notes readme todo untitled"
)
# A short title that ends in one of these names a pile of things, such as "Urgent issues".
COLLECTIONS = wordlist(
    """agenda checklist issues items list meeting meetings minutes nominations notes proposals prs
    regressions rfcs topics updates"""
)
# These point at something outside the sentence.
POINTERS = wordlist(
    "it its this that these those they them here there above below former latter same"
)
EMPTY_ANSWERS = wordlist(
    "none n a na tbd tba todo nothing yet no not so far pending see below above"
)

# A conclusion made only of these gives the mood of the room, and not what was settled.
MOODS = wordlist(
    """favorable favourable fine generally good great idea looks negative nobody object objection
    objections objects ok okay one overall positive reasonable seems sounds"""
)

# basic-memory's `- depends_on [[Target]]`. Other words before a link are just prose.
RELATIONS = {
    "about": "ABOUT",
    "blocks": "BLOCKS",
    "causes": "CAUSES",
    "challenges": "CHALLENGES",
    "contradicts": "CHALLENGES",
    "depends_on": "DEPENDS_ON",
    "involves": "INVOLVES",
    "part_of": "PART_OF",
    "produces": "PRODUCES",
    "references": "REFERENCES",
    "requires": "DEPENDS_ON",
    "serves": "SERVES",
    "supported_by": "SUPPORTED_BY",
}
