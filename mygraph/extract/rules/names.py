"""Tells a person's name from an ordinary word, by the word alone."""

import re

from mygraph.core.words import STOP_WORDS, wordlist
from mygraph.extract.rules import labels
from mygraph.extract.rules.lexicon import FURNITURE
from mygraph.extract.rules.markers import bare_marker
from mygraph.extract.rules.word_classes import VERBS

# Common ones that name little else. Any other must be shown to be a name by the way it is used.
FIRST_NAMES = wordlist(
    """aaron abdul adam aditya adrian ahmad ahmed aisha akira alan albert alberto alejandro alex
    alexander alexandra alexis ali alice alicia alison amanda amara amelia amina amir amit amy
    ana ananya anders andre andrea andreas andrei andrew andy angela anil anita ann anna anne
    anthony anton antonio arjun arthur ashley barbara ben benjamin beth bo brad brandon brian
    bruce bruno camille carl carla carlos carmen caroline catherine charles charlie charlotte
    chen chloe chris christian christina christine christopher claire clara claudia colin craig
    cristina dan dana daniel daniela danny dave david deborah deepak denis dennis derek diana
    diane diego dmitry dominic donna doug eduardo edward elena eli elisa elizabeth ella ellen
    emeka emily emma eric erik erin ethan eva evan fatima felipe felix fernando fiona florian
    francesca francesco francisco francois fred gabriel gabriela gareth gary geoff geoffrey
    george giovanni giulia graham greg hana hannah hans harry hassan heidi helen helena henry
    hiroshi ian ibrahim igor ines ingrid irene isaac isabel isabella ivan jacob jake james jamie
    jane janet jason javier jean jeff jen jennifer jenny jens jeremy jess jesse jessica jill jim
    jin jo joanna joao joe joel johan johannes john jon jonas jonathan jorge jose joseph josh
    joshua juan judith julian julie julien jun justin kai karen karim karl kate katherine kathy
    katie keith kelly kenji kevin kim klaus kofi kwame kyle larry lars laura lauren lea leah
    leila lena leo leon li liam lin linda lisa liz louis louise luca lucas lucia lucy luis lukas
    luke magnus manuel marc marco marcus margaret maria marie marina mario marta martha martin
    mary mateo matteo matthew matthias maya megan mehmet mei melissa mia michael michelle miguel
    mike mina ming mira mohamed mohammed molly monica muhammad nadia nancy naomi natalia natalie
    nathan neha neil nicholas nicolas nicole niels nikhil niko nils nina noah noor nora olga
    oliver olivia olivier omar oscar owen pablo pamela paolo patricia patrick paul paula pavel
    pedro pete peter phil philip pierre piotr pooja priya rachel rafael rahul raj ralph raul ravi
    rebecca ricardo richard rick rita robert roberto roger rohan ron rosa ross ruth ryan sam
    samantha samir samuel sandra sanjay sara sarah sasha scott sean sebastian sergei sergio
    sharon silvia simon simone sonia sophia sophie stefan stephanie stephen steve steven stuart
    sunil susan sven tanya tara ted teresa thomas tim timothy tina tobias todd tom tomas tony
    tyler vanessa vera vikram vincent vladimir walter wei wendy william xavier yan yasmin yuki
    yuri yusuf zach zara zoe"""
)
# First names that are also words. With a capital they are names, and without one they are not.
WORD_NAMES = wordlist(
    """amber april art august basil bill bob cam carol chase chip chuck cliff dawn dean don drew
    earl eve faith frank gene grace grant guy heather holly hope iris ivy jack jade joy june ken
    lance lily mark matt max may miles nick pat penny ray reed rich rob robin rose ruby sally
    sandy sue summer victor wade will"""
)
# Words for several people, or for a part that somebody plays.
_GROUPS = wordlist(
    """board bot chair chairman chairperson client committee company contractor corp council
    customer department director everybody everyone facilitator gmbh group guest host inc invitee
    lead llc ltd maintainer manager member moderator notetaker observer officer online other
    owner people person president remote remotely scribe secretary speaker staff team
    treasurer university vendor visitor volunteer"""
)
# What often opens a line of a note, beside verbs and the names of sections.
_COMMON = wordlist(
    """able access account actual advantage afraid alternative analogy anybody anyone app appear
    approach argument attempt author back bad benefit best better blocked budget bug case
    category cause caveat chance cheers close code command con concern config congrats cost data
    database deadline default disadvantage done due eager easier easy effect effort email error
    estimate event expected fair feature feedback feel final fine first forget free glad good
    great happy hard hate hello hi impact info input intend invoice keen key label like location
    long love lucky maybe mean method money name need nice nobody none nothing now offer ok okay
    output payment place please prefer price prior pro process promise purpose quorum ready
    reason refuse remember reminder rent response result right risk role room rule runbook safe
    scope second security seem server service short similar site solution somebody someone
    something sorry source still subject suggest sure system tend thanks thing ticket time tip
    title tomorrow tool total type unable unknown usage value venue version want warning way
    website wish worth yes yet"""
)
_ORDINARY = STOP_WORDS | VERBS | FURNITURE | _GROUPS | _COMMON
_PARTICLES = wordlist("al bin da das de del della den der di do dos du el la le ten ter van von y")
_NAME = re.compile(r"[^\W\d_][\w.'’-]{0,30}(?: [^\W\d_][\w.'’-]{0,30}){0,4}")


def is_ordinary(word: str) -> bool:
    """Whether a word is one that names nobody, however it is capitalised."""
    word = word.lower()
    if word in WORD_NAMES:
        return False
    return word in _ORDINARY or word.removesuffix("s") in _ORDINARY or bool(bare_marker(word))


def is_initials(text: str) -> bool:
    return 2 <= len(text) <= 3 and text.isalpha() and text[1:].isupper()


def is_name(text: str) -> bool:
    """Whether this has the form of a person's name or nickname."""
    if not _NAME.fullmatch(text) or labels.is_placeholder(text):
        return False
    first, *others = text.split()
    is_initial = first.isupper() and len(first) == 1 and bool(others)
    if (is_ordinary(first) and not is_initial) or (others and is_group(others[-1])):
        return False
    if text.islower():
        return len(others) <= 1 and not any(map(is_ordinary, others))
    return all(not word.islower() or word in _PARTICLES for word in others)


def is_group(text: str) -> bool:
    """Whether it names several people or a role, as "Team members" does."""
    last = re.findall(r"\w+", text.partition("(")[0].lower())[-1:]
    return len(text) < 40 and any(word.removesuffix("s") in _GROUPS for word in last)
