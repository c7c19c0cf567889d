"""English forms that no stemmer joins: a question says "buy", and the note "bought"."""

# Forms that are more often another word, such as "left", "saw" and "rose", are not here.
_FORMS = """become became|begin began begun|break broke broken|bring brought|build built|buy bought
catch caught|choose chose chosen|come came|deal dealt|draw drew drawn|drink drank drunk
drive drove driven|eat ate eaten|fall fell fallen|feed fed|feel felt|fight fought|find found
fly flew flown|forget forgot forgotten|freeze froze frozen|give gave given|go went gone
grow grew grown|hang hung|hear heard|hide hid hidden|hold held|keep kept|know knew known
learn learnt|lend lent|lose lost|make made|mean meant|meet met|pay paid|ride rode ridden|run ran
say said|see seen|seek sought|sell sold|send sent|shoot shot|sing sang sung|sit sat|sleep slept
speak spoke spoken|spend spent|stand stood|steal stole stolen|swim swam swum|take took taken
teach taught|tell told|think thought|throw threw thrown|understand understood|wake woke woken
wear wore worn|win won|write wrote written|child children|person people|woman women|man men
foot feet|tooth teeth|mouse mice"""
_GROUPS = [group.split() for group in _FORMS.replace("\n", "|").split("|")]
_BY_FORM = {form: group for group in _GROUPS for form in group}


def forms_of(word: str) -> list[str]:
    return _BY_FORM.get(word) or _BY_FORM.get(word.removesuffix("s")) or [word]
