"""Finding the standing rules and corrections in a user's prompt, by English grammar alone.

A rule is an order that outlasts the task. Some wordings say so ("never", "from now on"). Others
("don't", "we use", "I prefer") count only in a short prompt, and only if they point at nothing in
the conversation, since "don't change that yet" means nothing in a later session.
"""

import re

from .prompts import Sentence, typed_sentences
from .terms import STOP_WORDS

# More typed characters than this make a task's specification, whose "don't" ends with the task.
_SHORT_PROMPT = 700
_MOST_RULES = 12

_FILLER = (
    r"(?:(?:no+(?= ?[,.!:-]| (?:no|we|i|you|use|do|dont|never|always|please|the|its?)\b)|nope|yes"
    r"|yeah|ok(?:ay)?|also|and|but|so|oh|hey|btw|fyi|actually|again|wait|well|please|pls|plz|just"
    r"|thanks|great|good|important|note(?: that)?|reminder|remember(?: that| to)?|no matter what"
    r"|keep in mind(?: that)?|one more thing|by the way|(?:can|could|would) you|try to|let'?s"
    r"|i(?: want| need|'d like| would like) you to|(?:make|be) sure (?:to|(?:that )?(?:you|we))"
    r")\b[\s,:!*-]*+)*+"
)
_NOT = r"(?:don'?t|do not)"
_MUST = r"(?:should|must|need to|have to|ought to|are to|want to)"
# What follows "never" in an order is a verb's bare form, unlike in "never works" or "never mind".
_VERB = (
    r"(?!(?:mind|been|seen|had|got|did|saw|heard|thought|knew|said|ran|came|went|made|done|the|an?"
    r"|on|in|at|it|that|this|i|we|you|they|there|same|true|false|null|empty|good|nice|gonna)\b"
    r"|\w+(?:[^esu]s|[^e]es|[^e](?<!\bemb)ed|(?<!\bbr)(?<!\bp)ing)\b)[a-z_]"
)
# How an assistant goes about its work, as opposed to what one feature should do.
_PRACTICE = (
    r"(?:use|commit|push|merge|rebase|amend|squash|deploy|install|import|mock|stub|hard-? ?code"
    r"|touch|edit|modify|run|ask|tell|apologi[sz]e|create|generate|write|add|put|leave|include"
    r"|mention|rely|guess|assume|skip|disable|ignore|delete|log|print|call|reply|answer|respond"
    r"|speak|keep|prefer|follow|test|check|update|format|name|store|start|restart|send|avoid)\b"
)
_DOING = (
    r"(?:using|adding|creating|asking|writing|making|putting|running|committing|pushing|saying"
    r"|telling|apologi[sz]ing|generating|touching|editing|changing|mocking|hard-?coding|calling"
    r"|suggesting|guessing|deleting|removing|including|leaving|sending|ending|starting)\b"
)
# After "don't", these report the writer's state, or hold back one step of the task.
_NO_HABIT = (
    r"(?:worry|know|think|see|need|have|get|care|mind|forget|bother|stop|understand|remember"
    r"|believe|want|like|code|implement|do|proceed|continue|fix|build|seem|work|hesitate|be|go)\b"
)
_THIS_ONE = r"(?!(?:the|an?|my|our|your|to|any(?:thing|one)?)\b)"


def _opening(*forms: str) -> re.Pattern[str]:
    return re.compile(rf"[\W\d]*+{_FILLER}(?:{'|'.join(forms)})")


# Each of these is matched at the start of a clause.
_STANDING = _opening(
    rf"(?:(?:you|we) {_MUST} )?(?:never|always)\**(?:,? ever)?,? {_VERB}",
    rf"(?:you|we) (?:never|always) (?:{_PRACTICE}|{_MUST})",
    r"i (?:never|always) (?:want|prefer|use)\b",
    rf"(?:{_NOT}|(?:i|we) {_NOT} (?:want|use)|you (?:should|must) ?n[o']?t)\b"
    r".*\b(?:ever|any ?more)\b",
    rf"(?:stop|quit) {_DOING}|under no circumstances\b",
    rf"i(?:'ve| have)?(?: already)? (?:told you|said)\b.{{0,24}}?"
    rf"\b(?:not to|never|always|to use|to stop|{_NOT}|no \w|we use)",
    r"(?:whenever|(?:every|each|any) ?time) (?:you|we)\b(?!.*\b(?:it|i) \w+s\b)",
    rf"(?:when|before|after) (?:(?:you|i ask|i say|every|each|any)\b|\w+ing\b)[^,]*,? {_FILLER}"
    r"(?:(?:you|we) (?:should|must) )?(?:always|never)\b",
    r"(?:(?:new|general|golden|house|project) )?(?:rule|convention|policy)(?: is)?: \S",
    r"(?:make|create|add|update)\b.{0,30}\brule (?:that|to|saying)\b.*\b(?:always|never)\b",
    r"(?:\S+ ){1,6}must (?:always|never)\b",
    rf"next time,? {_FILLER}(?!(?:he|she|maybe|around|when|if)\b){_VERB}",
    r"(?:we|you|i) no longer (?:use|need to|want)\b",
    r"(?:forget|drop|ignore|scratch) (?:what i said|(?:the|my) rule) about\b",
)
_LIKELY = _opening(
    rf"(?:{_NOT}|(?:you|we) (?:should|must) ?n[o']?t(?: be)?|you(?:'re| are) not (?:allowed"
    rf"|supposed) to|(?:i|we) {_NOT} want (?:you )?to) (?:{_PRACTICE}|{_DOING})",
    rf"(?:i|we) (?:really )?(?:{_NOT} (?:want|like|allow)|hate|dislike) {_THIS_ONE}\w",
    rf"(?:i|we) {_NOT} want any \w",
    r"(?:i|we)(?:'d| would)?(?: really| much)? (?:prefer|rather you)\b",
    r"(?:\S+ ){1,5}(?:is|are) off[ -]limits|leave (?:\S+ ){1,4}alone|you keep forgetting to\b",
    r"(?:commit messages|commits|prs|comments|branch names|(?:your )?(?:answers|replies)) should\b",
    r"you (?:can|may) use \S+ again\b|i want all \w+s (?:in|to be)\b",
    r"i like (?:my|to)\b|we (?:should|must) ?n[o']?t have\b",
    rf"{_NOT} (?!{_NO_HABIT})\w+ {_THIS_ONE}\S",
    r"(?:\S+ ){1,4}must (?:not )?(?:be \w+ed|use|go|live|pass)\b",
    r"(?:\S+ ){1,3}(?:go|goes|live|lives|belong|belongs) (?:in|under) .*, (?:not|never)\b",
    r"(?:(?:i|we)(?: want|'d like| would like) to )?avoid \w",
    rf"(?:we|i) (?:only |{_NOT} )?use {_THIS_ONE}\S",
    rf"(?:we(?:'re| are)(?: not)? (?:using|on)) {_THIS_ONE}.*\b(?:not|now|instead)\b",
    rf"we(?:'ve| have)? (?:switched|moved|migrated) (?:from \S+ )?to {_THIS_ONE}",
    r"(?:(?:this|the|our) (?:project|repo|codebase|team)) (?:only )?(?:uses|doesn'?t use)\b",
    rf"(?:(?:you|we) {_MUST} )?use {_THIS_ONE}\S.*\b(?:not|never|instead of|rather than|for all"
    r"|everywhere|for everything|only)\b",
    r"(?:only (?:use|ever|commit|push)|use only|prefer|no more|call me) \S",
    r"no (?:\S+ ){1,4}(?:allowed|please|ever|only|in (?:commit|code |comment|your|prs?\b))",
    r"no (?:\w+ )?(?:emojis?|comments|hard-? ?cod\w+|mocks|semicolons|tabs|inline|fallbacks?)\b"
    r"(?!.*\b(?:is|are|was|were|found|show\w*|appear\w*)\b)",
    r"(?:ask|check with|tell) me (?:first|before)\b|ask (?:first )?before\b",
    r"(?:reply|answer|respond|talk|speak)(?: to me)?(?: only)? in \w",
    r"keep (?:your |all )?(?:answers|replies|responses|commits|commit messages|comments)\b",
    rf"{_PRACTICE}.*\b(?:(?:before|after) (?:every|each|you (?:commit|push)|committing|pushing)"
    r"|(?:every|each) time you)\b",
    rf"(?:when|before|after) (?:you (?:run|write|commit|push|add|create|change)\b|{_DOING})"
    rf"[^,]*, {_FILLER}(?:{_NOT} )?{_PRACTICE}",
    r"(?:\S+ ){1,6}should (?:always|never)\b",
    r"all (?:new )?(?:\S+ ){1,3}(?:must|should) (?:be|go|have|use|live)\b",
)
_FROM_NOW_ON = re.compile(
    r"\b(?:from (?:now|here) on|(?:going|moving) forwards?(?! (?:\d|one|to|with|by))|henceforth"
    r"|as a (?:general )?rule"
    r"|for future reference|at all times|in all cases|unless i (?:\w+ly )?(?:ask|say|tell)"
    r"|unless (?:\w+ly )?(?:asked|told)|without (?:asking me|my permission|my approval))\b"
    r"|, (?:always|ever)\W*$"
)
# These often introduce a plan or a prediction, so they need an order beside them.
_LATER = re.compile(r"\b(?:in (?:the )?future|next time|in general)\b")
_ORDER = _opening(
    rf"{_PRACTICE}|{_NOT}|never|always|make sure|be \w|do \w|you (?:should|must|can)",
    r"i(?:'d| would)? prefer|(?:if|when) you\b",
)
_RULES_FOLLOW = re.compile(r"\b(?:rules?|conventions|preferences|remember)\W*$")

_FOR_NOW = re.compile(
    r"\b(?:yet|(?:for|right) now|this time|today|tonight|at the moment|for the moment|temporarily"
    r"|for this (?!project|repo|codebase)|in this (?:case|task|pr|session|chat|step|one))\b"
)
_POINTS = re.compile(
    r"\b(?:it|them|these|those|th(?:is|at)(?! (?:project|repo|codebase|we|you))|t?here"
    r"|above|below|anything|any (?:code|changes|files?|commands?)|(?:write|run) code|option"
    r"|previous|existing|itself|first one|second one|else)\b"
)
_QUESTION = re.compile(
    rf"\W*{_FILLER}(?:why|what|how|where|which|should|shall|is|are|does|did(?:n'?t)?"
    r"|do (?:you|we|i))\b"
)
_REQUEST = re.compile(r"\b(?:can|could|would) you\b")
_REPORTED = re.compile(r"\b(?:says?|(?<!\bi )said|wrote|told (?:me|us)|according to)\W*$")
_CLAUSE = re.compile(r"[,:] +|(?P<apart>(?:;| [-–—]+|,? (?:and|but)|, also) +|—)")
_CONDITION = _opening(r"(?:if|when|whenever|unless|before|after|once|for|in|on)\b")
_WRITES_A_RULE = re.compile(r"\b(?:make|create|add|write|update)\b.{0,30}\brules?\b")
# "Don't touch the tests, just fix the import" and a bare "don't push" are about the task in hand.
_JUST_NOW = re.compile(rf"{_NOT} (?:.*, just \w|\w+\W*$)")
_PLAN = re.compile(r"\b(?:let'?s|i'd like to|we (?:will|might|may)|i'll|possible|to avoid)\b")
_REMEMBER = re.compile(r"\W*(?:\w+,? )?remember(?: to| that|[:,]) (?!i |when |what )")
_CORRECTS = re.compile(
    r"(?:no+|nope|(?:that'?s |that is )?(?:wrong|incorrect|not right)|actually|correction)[,.:!]+ "
    r"(?:we (?!\w+ed\b|were|have|had|need|want|should|can|are|don|do\b|did|still|just)\w+ \S"
    r"|(?:the|our|my) .*\b(?:(?:is|are) (?:called|named)|(?:is|are|runs?|lives?)\b.*, not) \S)"
    r"|(?:no,? )?it'?s \S+,? not \S+$"
)
_UP_TO_COMMA = re.compile(rf"\W*{_FILLER}(?:we (?:{_NOT} )?use \S+ here)?([^,;]*)")
_WORD = re.compile(r"[\w']+")

# The words that make a sentence a rule, and say nothing about its subject.
_ORDERING = """always never ever don dont not no nope stop please pls now going forward future next
    time remember sure make must want like prefer use using actually ok okay yes anymore longer told
    said already rule btw avoid way thing things"""
_EMPTY_WORDS = STOP_WORDS | frozenset(_ORDERING.split())


def find_rules(prompt: str) -> list[str]:
    """Return the standing rules and corrections in a prompt, each a sentence as it was typed."""
    sentences = typed_sentences(prompt)
    is_short = sum(len(sentence.text) for sentence in sentences) <= _SHORT_PROMPT
    found = (_rule_in(sentence, is_short) for sentence in sentences)
    return list(dict.fromkeys(rule for rule in found if rule and _has_subject(rule)))[:_MOST_RULES]


def _rule_in(sentence: Sentence, is_short: bool) -> str | None:
    """Return the sentence if it is a rule, without a first half that is about something else."""
    text, plain, lead_in = sentence
    asks = _QUESTION.match(plain) or (plain.endswith("?") and not _REQUEST.search(plain))
    if asks or plain.rstrip("*").endswith(":") or _FOR_NOW.search(f"{lead_in} {plain}"):
        return None
    if _FROM_NOW_ON.search(lead_in) or _RULES_FOLLOW.search(lead_in):
        return text
    gaps = list(_CLAUSE.finditer(plain))
    start = 0
    for gap in (None, *gaps):
        at = gap.end() if gap else 0
        if _REPORTED.search(plain, 0, at):
            return None
        if gap and gap["apart"] and not _CONDITION.match(plain, start):
            start = at
        end = next((g.start() for g in gaps if g["apart"] and g.start() > at), len(plain))
        if _is_rule(plain[start:end], plain[at:], is_short):
            if not _belongs_to_rule(plain[start:at]):
                start = at
            # "and never do that again" needs the half before it.
            return text if _POINTS.search(plain, start) else text[start:]
    return None


def _belongs_to_rule(before: str) -> bool:
    """Whether the words before a rule's comma set its scope, or are an order that it completes."""
    count = len(before.split())
    return count <= 3 or bool(_CONDITION.match(before) or (count <= 8 and _ORDER.match(before)))


def _is_rule(part: str, clause: str, is_short: bool) -> bool:
    """`part` is the half of a sentence in which `clause` begins."""
    if _STANDING.match(clause):
        return True
    if _WRITES_A_RULE.search(part):
        return False
    if _FROM_NOW_ON.search(part):
        return True
    if _LATER.search(part) and _ORDER.match(_LATER.sub("", clause)) and not _PLAN.search(part):
        return True
    if is_short and _CORRECTS.match(clause) and not _POINTS.search(clause.partition(" not ")[2]):
        return True
    if (
        not is_short
        or _JUST_NOW.search(clause)
        or not (_LIKELY.match(clause) or _REMEMBER.match(clause))
    ):
        return False
    # What follows a comma is the reason, or what to do now.
    return not _POINTS.search(_UP_TO_COMMA.findall(clause)[0])


def _has_subject(rule: str) -> bool:
    """A rule such as "never do that again" tells a later session nothing."""
    words = {piece for word in _WORD.findall(rule.lower()) for piece in word.split("'")}
    needed = 2 if _POINTS.search(rule.lower()) else 1
    return len(words - _EMPTY_WORDS) >= needed
