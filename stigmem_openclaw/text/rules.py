"""Finding the standing rules and corrections in a user's prompt, by English grammar alone.

A rule is an order that outlasts the task. Some wordings say so ("never", "from now on"). Others
("don't", "I prefer") count only if they point at nothing in the conversation, since "don't change
that yet" means nothing in a later session. The weaker the wording, the more it matters that the
subject is the way of working (commits, tests, tools, tone) and not one feature of the product.
"""

import re

from .prompts import Sentence, joined, typed_sentences
from .tables import word_set
from .terms import STOP_WORDS

# More typed characters than this make a task's specification, whose "don't" ends with the task.
_SHORT_PROMPT = 700
_MOST_RULES = 12

_FILLER = (
    r"(?:(?:no+(?= ?[,.!:-]| (?:no|we|i|you|use|do|dont|never|always|please|the|its?)\b)|nope|yes"
    r"|yeah|ok(?:ay)?|also|and|but|so|oh|hey|btw|fyi|actually|again|wait|well|please|pls|plz|just"
    r"|then|now|basically|typically|generally|ideally|seriously|dude|man|bro|nah|hm+|i think"
    r"|(?:as|like) i (?:said|mentioned|told you)(?: before| earlier)?|don'?t forget(?: to| that)?"
    r"|thanks|great|good|important|note(?: that)?|reminder|remember(?: that| to)?|no matter what"
    r"|keep in mind(?: that)?|one more thing|by the way|(?:can|could|would) you|try to|let'?s"
    r"|i(?: want| need|'d like| would like) you to|(?:(?:make|be) sure|ensure)"
    r"(?: to| that)?|(?:you|u) (?:need|have) to(?= make sure| remember)"
    r")\b[\s,:!*-]*+)*+"
)
_NOT = r"(?:don'?t|do not)"
_MUST = r"(?:should|must|need to|have to|ought to|are to|want to)"
_US = r"(?:you|u|we)"
# What follows "never" in an order is a verb's bare form, unlike in "never works" or "never mind".
_VERB = (
    r"(?!(?:mind|been|seen|had|got|did|saw|heard|thought|knew|said|ran|came|went|made|done|the|an?"
    r"|on|in|at|it|that|this|i|we|you|they|there|same|true|false|null|empty|good|nice|gonna|to)\b"
    r"|\w+(?:[^esu]s|[^e]es|[^e](?<!\bemb)ed|(?<!\bbr)(?<!\bp)ing)\b)[a-z_]"
)
# What an assistant does in any task.
_PRACTICE = (
    r"(?:use|commit|push|merge|rebase|amend|squash|deploy|install|import|mock|stub|hard-? ?code"
    r"|touch|edit|modify|run|ask|tell|apologi[sz]e|create|generate|write|add|put|leave|include"
    r"|mention|rely|guess|assume|skip|disable|ignore|delete|log|print|call|reply|answer|respond"
    r"|speak|keep|prefer|follow|test|check|update|format|name|store|start|restart|send|avoid"
    r"|make|read|work|stick|give|explain|document|verify|do|be|treat|try|remove|change|save)\b"
)
_DOING = r"(?!\w*thing\b)[\w-]{2,}ing\b"
# After "don't", these report the writer's state, or hold back one step of the task.
_NO_HABIT = (
    r"(?:worry|know|think|see|need|have|get|care|mind|forget|bother|stop|understand|remember"
    r"|believe|want|like|code|implement|do|proceed|continue|fix|build|seem|work|hesitate|be|go)\b"
)
_THIS_ONE = r"(?!(?:the|an?|my|our|your|to|any(?:thing|one)?|me|again|past|on|in|up|_+)\b)"

# Subjects that recur from task to task.
_WAY_OF_WORKING = re.compile(
    r"\b(?:git\w*|commit\w*|push\w*|merg\w+|rebas\w+|branch\w*|main|master|pr|pull request"
    r"|test(?:ing)?|fixture|mock\w*|stub\w*|fake|dummy|placeholder|hard[- ]?cod\w+|magic number"
    r"|fallback|workaround|hack|backwards?[ -]compat\w+|duplicat(?:ion|e code)|over-?engineer\w*"
    r"|comment|docstring|doc|documentation|readme|changelog|markdown|emoji|(?:em.?)?dashe?"
    r"|semicolon|indent\w*|inline|naming|\w+[_ -]?(?<=el|ke|ab)case|convention|best practice"
    r"|\w*lint\w*|typescript|type hint|import|dependenc\w+|librar\w+|package|framework|tailwind"
    r"|p?npm|npx|yarn|bun|pip|uv|poetry|conda|venv|docker|python3?|sudo|powershell|bash|shell"
    r"|terminal|command|cli|mcp|script|(?:dev )?server|deploy\w*|prod(?:uction)?|staging|migration"
    r"|secret|env|environment|api key|repo|codebase|workspace|folder|director(?:y|ies)|lock ?file"
    r"|(?:new|md|separate|generated) file|(?:your|short|long) (?:answer|response)|answers|replies"
    r"|summar(?:y|ies)|english|ask(?:ing)? me|permission|approval|confirmation|assum\w+|guess\w*"
    r"|apologi\w+|yourself)s?\b"
)
# Subjects of a wish for the feature in hand.
_FEATURE = re.compile(
    r"\b(?:show\w*|display\w*|appear\w*|visible|click\w*|hover\w*|scroll\w*|select\w+|button|page"
    r"|screen|card|chart|graph|plot|col(?:umn)?|row|label|header|menu|modal|popup|dropdown|sidebar"
    r"|tooltip|animation|background|text|image|video|user|player|vertical|horizontal|\d+px)s?\b"
)


def _opening(*forms: str) -> re.Pattern[str]:
    return re.compile(rf"(?:@\S++ )*+[\W\d]*+{_FILLER}(?:{'|'.join(forms)})")


# Each of these is matched at the start of a clause. First, the wordings that say that they last.
_STANDING = _opening(
    rf"(?:{_US}(?: {_MUST}| will|'ll)? )?(?<!\bwe )(?<!\byou )(?:never|always)\**(?:,? ever)?,? "
    rf"{_VERB}",
    rf"{_US} (?:never|always) (?:{_PRACTICE}|{_MUST})|{_PRACTICE} always\b",
    r"i(?: \w+ly)? (?:never|always) (?:want|prefer|use|need you)\b",
    rf"(?:{_NOT}|(?:i|we)(?:'re| are)? (?:{_NOT}|not) (?:want|like|use|using)"
    r"|you (?:should|must) ?n[o']?t)\b.*\b(?:ever|any ?more)\b",
    rf"(?:stop|quit) (?!talking|working|looking){_DOING} \w|under no circumstances\b",
    rf"(?:i(?:'ve| have)?(?: already| just)? (?:told you|said|asked you)|i keep telling you"
    rf"|how many times)\b.{{0,36}}?\b(?:not to|to not|never|always|to use|to stop|{_NOT}|no \w"
    r"|we use)",
    rf"(?:whenever|(?:every|each|any) ?time) (?:{_US}|i (?:ask|say|tell|give))\b"
    rf"(?:[^,]*, {_FILLER}(?:{_NOT} |{_VERB}\w* (?!is\b|are\b))"
    rf"|.* (?:make sure|please|{_US} {_MUST})"
    rf"|(?: \S+){{2,}}(?<! the)(?<! a)(?<! to)(?<! and)(?<! i)(?<! we)(?<! you) {_PRACTICE} \w)",
    rf"(?:when|before|after) (?:(?:{_US}|i ask|i say|every|each|any)\b|\w+ing\b)[^,]*,? {_FILLER}"
    rf"(?:{_US} {_MUST} )?(?:always|never) {_VERB}",
    r"(?:(?:new|general|golden|house|project) )?(?:rule|convention|policy)(?: is)?: \S",
    r"(?:make|create|add|update)\b.{0,30}\brule (?:that|to|saying)\b.*\b(?:always|never)\b",
    rf"{_US} no longer (?:use|need to|want)\b",
    r"i(?:'ll| will) (?:run|start|restart|deploy|commit|push|test)\b.{1,40}\bmyself\b",
    r"(?:forget|drop|ignore|scratch) (?:what i said|(?:the|my) rule) about\b",
)
# Wordings of a habit. In a long prompt they need the way of working as their subject.
_HABIT = _opening(
    rf"{_NOT} (?!{_NO_HABIT}|just\b)\w+ {_THIS_ONE}(?:\w+ )?\w+[^\Ws]s\b",
    rf"(?:{_NOT}|{_US} (?:should|must) ?n[o']?t(?: be)?|(?:i|we) {_NOT} want (?:you )?to"
    rf"|you(?:'re| are) not (?:allowed|supposed) to) (?:use|using) {_THIS_ONE}\S",
    rf"(?:i|we)(?:'d| would)?(?: really| much)? (?:prefer (?:to use |{_THIS_ONE}\S+ \w)"
    r"|rather you)",
    r"(?:\S+ ){1,5}(?:is|are) off[ -]limits|you (?:keep forgetting|always forget) to\b",
    r"you (?:can|may) use \S+ again\b|i want all \w+s (?:in|to be)\b",
    r"(?:\S+ ){1,3}(?:go|goes|live|lives|belong|belongs) (?:in|under) .*, (?:not|never)\b",
    rf"we (?:only |{_NOT} )?use {_THIS_ONE}\S|i (?:only |{_NOT} )use {_THIS_ONE}\S",
    rf"(?:we(?:'re| are)|i(?:'m| am)) (?:not using \S"
    rf"|(?:using|on) {_THIS_ONE}.*\b(?:not|now|instead)\b)",
    rf"we(?:'ve| have)? (?:switched|moved|migrated) (?:from \S+ )?to {_THIS_ONE}",
    r"(?:(?:this|the|our) (?:project|repo|codebase|team)) (?:only )?(?:uses|doesn'?t use)\b",
    rf"(?:{_US} {_MUST} )?use (?!(?:the|an?|my)\b)\S.*\b(?:not|never|instead of|rather than|for all"
    r"|everywhere|for everything|only)\b",
    rf"(?:only (?:use|ever)|use only|prefer) {_THIS_ONE}\S",
    r"call me (?!back|later|now|soon|tomorrow|asap|maybe)\w+(?:\W*$|,? not )",
    rf"(?:{_NOT}|{_US} should ?n[o']?t) (?!{_NO_HABIT} (?!\w+ing)).*\b(?:anywhere|at all)\b",
    r"no (?:\S+ ){1,4}(?:allowed|ever|only)\b|ask (?:first )?before\b",
    r"(?:ask|check with|confirm with|tell) me (?:first|before)\b",
    r"(?:reply|answer|respond|talk|speak)(?: to me)?(?: only)? in \w",
    rf"{_PRACTICE}.*\b(?:(?:before|after) (?:(?:every|each) (?:\w+ )?(?:change|edit|commit|task)"
    r"|you (?:commit|push)|committing|pushing)|(?:whenever|(?:every|each) ?time) you)",
    rf"(?:when|before|after) (?:you (?!are|were|have|get|finish|do\b)\w+|{_DOING})"
    rf"[^,]*, {_FILLER}(?:{_NOT} )?{_PRACTICE}",
    r"all (?:new )?(?:code|files|functions|\w+ and \w+) (?:must|should)\b",
    r"(?:\S+ ){1,4}(?:must (?:always|never)|should (?:always|never) (?:use|be \w+ed))\b",
)
# Wordings that serve one task just as well, and so always need the way of working as their subject.
_WISH = _opening(
    rf"(?:{_NOT}|{_US} (?:should|must) ?n[o']?t(?: be)?|you(?:'re| are) not (?:allowed|supposed) to"
    rf"|(?:i|we) {_NOT} want (?:you )?to|no need to) (?!{_NO_HABIT})(?:{_PRACTICE}|{_DOING})",
    rf"(?:i|we) (?:really )?(?:{_NOT} (?:want|like|allow|do)|hate|dislike) (?:any |{_THIS_ONE})\w",
    r"(?:i|we)(?:'d| would)? prefer (?!the\b)|i like (?:my|to)\b|leave (?:\S+ ){1,4}alone",
    rf"(?:(?:i|we)(?: want|'d like| would like) to |{_US} should )?avoid \w",
    r"no (?:more )?(?!(?:i|we|you|the|it|its|that|this|such|not?)\b|.*\b(?:\w+ed|found)\W*$)"
    r"[\w-]++(?: [\w-]++){0,2} ?"
    r"(?:$|[,.!(]|please|in (?:commit|code|comment|your|the code|prs?\b))",
    r"(?:\S+ ){1,6}(?:should|must|needs? to|ha(?:s|ve) to) (?:always|never|only)\b",
    r"(?:\S+ ){1,4}must (?:not )?(?:be \w+ed|use|go|live|pass)\b",
    r"(?:(?:all|every|any) (?:\S+ ){1,3}|(?:commit |branch )?\w+[^\Ws]s )(?:must|should) \w",
    rf"(?:{_US} {_MUST}(?: be)? (?:use|using)|i(?:'m| am)? (?:use|using)|we(?:'re| are) using"
    rf"|stick (?:to|with)) {_THIS_ONE}\S",
    rf"use {_THIS_ONE}\S+\W*$|(?:there(?:'s| is) )?no need (?:for|to (?:keep|maintain))\b",
    r"(?:use|run)\b.*(?:, not| instead of| rather than) |only (?:use|commit|push|run|edit)\b",
    r"keep (?:your |all )?(?:answers|replies|responses|commits|commit messages|comments|docs)\b",
)
# A choice of means holds for the next feature too.
_MEANS = re.compile(
    r"\b(?:(?:always|never|we|don'?t|not)(?: want to)? use|prefer|when\w* you|components|hooks|css"
    r"|classes|functions|modules|types|told you)\b"
)
_FROM_NOW_ON = re.compile(
    r"\b(?:from (?:now|here|this point) (?:on\w*|forward)|henceforth|as a (?:general )?rule"
    r"|(?:going|moving) forwards?(?! (?:\d|one|to|with|by|in \w\b))"
    r"|for future reference|at all times"
    r"|(?:in|for) (?:all|any) future \w+|unless i (?:\w+ly )?(?:ask|say|tell)"
    r"|unless (?:\w+ly )?(?:asked|told)|without (?:asking(?: me)?|my (?:permission|approval)))\b"
    r"|, (?:always|ever)\W*$"
)
# These often introduce a plan or a prediction.
_LATER = re.compile(r"\b(?:in (?:the )?future|next time|in general)\b")
_ORDER = _opening(
    rf"{_PRACTICE}|(?:{_NOT}|never|always|only|no|stop|bump)\b",
    rf"(?!for|of|with|by|from){_VERB}\w* (?:the|an?|all|every|me)\b",
    rf"{_US}(?: will|'ll| gonna)? (?:{_MUST}|{_PRACTICE}|can|only|{_NOT})",
    r"(?:if|when\w*) (?:you|i)\b",
    rf"i(?:'d| would| {_NOT})? (?:prefer|want|like|expect)",
)
_OBLIGES = re.compile(r"\b(?:should|must|needs? to|ha(?:s|ve) to|please|make sure|let'?s)\b")
# News about a person or a thing, which orders nothing.
_STATEMENT = re.compile(
    r"\W*(?:i'm|i am|i'll|i will|i have|my|he|she|they|(?:\S+ ){1,4}(?:is|are|was|will|has))\b"
)
_RULES_FOLLOW = _opening(
    r"(?:(?:here are|follow|these|the|an?|some|few|my|our|new|ground|house|general|project|coding"
    r"|standing) )*(?:rules?|conventions|preferences)"
    r"(?: (?:for|in) (?:you|every \w+|all \w+|(?:this|the) (?:project|repo|codebase)))?\W*$",
    r"(?:(?:you|we) (?:should|must) )?(?:never|always)\b",
    r"(?<=remember)\W*$|(?<=remember:)$",
)
_SPECIFIES = re.compile(r"\b(?:rules?|requirements|criteria|constraints|behaviou?rs?)\W*$")
_FORBIDS = re.compile(rf"\b(?:never|{_NOT}|not|no|avoid|stop|don'?ts|forbidden|banned)\b|n't\b")

_FOR_NOW = re.compile(
    r"\b(?:yet|(?:for|right) now|this time|today|tonight|at the moment|for the moment|temporarily"
    r"|for this (?!project|repo|codebase)|in this (?:case|task|pr|session|chat|step|one)"
    r"|let me (?!know)|i(?:'ll| will| want to| need to| wanna) [\w ]{1,30} first|until (?:i|we))\b"
)
_POINTS = re.compile(
    r"\b(?:it|them|these|those|th(?:is|at)(?! (?:project|repo|codebase|we|you))|t?here"
    r"|above|below|anything|any (?:code|changes|files?|commands?)|(?:write|run|no|more|new) code"
    r"|option|previous|existing|itself|(?:the|this|that) \w+ ones?|(?<!where )else)\b"
)
_QUESTION = re.compile(
    rf"\W*{_FILLER}(?:why|what|how|where|which|should|shall|is|are|does|did(?:n'?t)?"
    r"|do (?:you|we|i))\b"
)
_REQUEST = re.compile(r"\b(?:can|could|would) you\b")
_REPORTED = re.compile(r"\b(?:says?|(?<!\bi )said|wrote|told (?:me|us)|according to)(?: that)?\W*$")
# People run sentences together, so a clause also begins wherever the opening of an order does.
_CLAUSE = re.compile(
    r"[,:] +|(?P<apart>(?:;| [-–—]+|,? (?:and|but|so|also|because)|\.{2,}) +|—|\.{2,}(?=[a-z])"
    r"|(?<!\bto)(?<!\bnot)(?<!n't)(?<!\bif)(?<!\bwhy) (?=(?:please|make sure (?:to|you)|you should)"
    rf" (?:never|always|{_NOT})\b|i told you\b))"
)
_CONDITION = _opening(r"(?:if|when|whenever|unless|before|after|once|for|in|on)\b")
_WRITES_A_RULE = re.compile(r"\b(?:make|create|add|write|update)\b.{0,30}\brules?\b")
# "Don't touch the tests, just fix the import" and a bare "don't push" are about the task in hand.
_JUST_NOW = re.compile(rf"{_NOT} (?:.*, just \w|\w+\W*$)|^no \w+ing\W*$|\b(?:can|could) you use")
_PLAN = re.compile(
    r"\b(?:let'?s|i'd like to|we (?:will|might|may)|i'll|i want to|possible|to avoid)\b"
)
_REMEMBER = re.compile(
    r"\W*(?:\w+,? )?(?:remember|reminder|keep in mind|don'?t forget)"
    r"(?:(?P<step> to)| that|[:,]|(?= (?:we|you|i'm|i am)\b)) (?!when |what |i \w+ed\b)"
)
_CORRECTS = re.compile(
    r"(?:no+|nope|(?:that'?s |that is )?(?:wrong|incorrect|not right)|actually|correction)[,.:!]+ "
    r"(?:we (?!\w+ed\b|were|have|had|need|want|should|can|are|don|do\b|did|still|just)\w+ \S"
    r"|(?:the|our|my) .*\b(?:(?:is|are) (?:called|named)|(?:is|are|runs?|lives?)\b.*, not) \S)"
    r"|(?:no,? )?it'?s \S+,? not \S+$"
)
_NAMES_A_SECRET = re.compile(
    r"\b(?:pass(?:word|code|phrase)|pwd?|(?:my|the|with) pin|credentials|combination|token|secret"
    r"|(?:door|gate|alarm|access|security|entry|safe|lock|recovery|backup|wi-?fi|2fa) (?:code|key)"
    r"|(?:card|account|social security) number|(?:(?:log|sign)[ -]?(?:in|on)\w*"
    r"|authenticate))\b",
    re.IGNORECASE,
)
_GIVES_A_VALUE = re.compile(
    r"^(?: (?:for|to|of|on) [^,]{1,30}?)?(?: (?:is|are) |\s?[:=])|^ [\"'`“]|\d{3}|[a-z]\d|\d[a-z]"
    r"|\w ?[/:] ?\w|^ (?!(?:to|in|from|or|and|manager)\b)\w+(?<!s)\W*$|\b(?:as|with) \S+ and \S",
    re.IGNORECASE,
)
_UP_TO_COMMA = re.compile(rf"\W*{_FILLER}(?:we (?:{_NOT} )?use \S+ here)?((?:(?! and )[^,;])*)")
_WORD = re.compile(r"[\w']+")

# The words that make a sentence a rule, and say nothing about its subject.
_ORDERING = """always never ever don dont not no nope stop please pls now going forward future next
    time remember sure make must want like prefer use using actually ok okay yes anymore longer told
    said already rule rules btw avoid way thing things"""
_EMPTY_WORDS = STOP_WORDS | frozenset(_ORDERING.split())
_HEADING_WORDS = _EMPTY_WORDS | word_set(
    "follow following conventions preferences ground house general new every file project"
)


def find_rules(prompt: str) -> list[str]:
    """Return the standing rules and corrections in a prompt, each a sentence as it was typed.

    An item of a list comes with the line that introduces it, if that line changes its meaning.
    """
    sentences = typed_sentences(prompt)
    is_short = sum(len(sentence.text) for sentence in sentences) <= _SHORT_PROMPT
    found = (_rule_under_lead_in(sentence, is_short) for sentence in sentences)
    rules = (rule for rule in found if rule and _has_subject(rule) and not _has_secret(rule))
    return list(dict.fromkeys(rules))[:_MOST_RULES]


def _rule_under_lead_in(item: Sentence, is_short: bool) -> str | None:
    lead_in = item.lead_in
    if lead_in is None:
        return _rule_in(item, is_short)
    if len(lead_in.text) > _SHORT_PROMPT:
        return None
    if _FOR_NOW.search(lead_in.plain) or _is_no_order(item.plain):
        return None
    lead_in = _without_other_business(lead_in)
    forbids = _FORBIDS.search(lead_in.plain)
    whole = joined(lead_in, item)
    if _FROM_NOW_ON.search(lead_in.plain) or _RULES_FOLLOW.match(lead_in.plain):
        if _STATEMENT.match(item.plain) and not _instructs(item.plain):
            return None
        says_more = set(_WORD.findall(lead_in.plain)) - _HEADING_WORDS or "always" in lead_in.plain
        return whole.text if forbids or says_more else item.text
    if forbids:
        order = f"{lead_in.plain.rstrip(':*')} {item.plain}"
        return whole.text if _is_rule(order, order, is_short) else None
    return None if _SPECIFIES.search(lead_in.plain) else _rule_in(item, is_short)


def _without_other_business(lead_in: Sentence) -> Sentence:
    """Drop the clauses that come before the first one which forbids or says that it lasts."""
    text, plain, _ = lead_in
    marks = (pattern.search(plain) for pattern in (_FORBIDS, _FROM_NOW_ON))
    first = min((mark.start() for mark in marks if mark), default=len(plain))
    start = 0
    for gap in _CLAUSE.finditer(plain, 0, first):
        if gap["apart"] or not _belongs_to_rule(plain[start : gap.end()]):
            start = gap.end()
    return Sentence(text[start:], plain[start:])


def _is_no_order(plain: str) -> bool:
    """Whether a sentence asks, introduces a list, or is meant for the moment."""
    asks = _QUESTION.match(plain) or (
        plain.rstrip("*").endswith("?") and not _REQUEST.search(plain)
    )
    return bool(asks or plain.rstrip("*").endswith(":") or _FOR_NOW.search(plain))


def _rule_in(sentence: Sentence, is_short: bool) -> str | None:
    """Return the sentence if it is a rule, without a first half that is about something else."""
    text, plain, _ = sentence
    if _is_no_order(plain):
        return None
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
    is_about_work = bool(_WAY_OF_WORKING.search(part))
    order, lasts = _FROM_NOW_ON.subn("", part)
    if lasts and _instructs(order.strip(" ,")) and not _WRITES_A_RULE.search(part):
        return True
    if _FEATURE.search(part) and not is_about_work and not _MEANS.search(clause):
        return False
    if _STANDING.match(clause):
        return True
    if _WRITES_A_RULE.search(part):
        return False
    if _LATER.search(part) and _ORDER.match(_LATER.sub("", clause)) and not _PLAN.search(part):
        return True
    if is_short and _CORRECTS.match(clause) and not _POINTS.search(clause.partition(" not ")[2]):
        return True
    reminder = _REMEMBER.match(clause)
    is_habit = _HABIT.match(clause) or (reminder and not reminder["step"])
    counts = (
        (is_habit or reminder or _WISH.match(clause)) if is_about_work else is_short and is_habit
    )
    if not counts or _JUST_NOW.search(clause):
        return False
    # What follows a comma is the reason, or what to do now.
    return not _POINTS.search(_UP_TO_COMMA.findall(clause)[0])


def _instructs(words: str) -> bool:
    """Whether words that are said to last tell the assistant what to do."""
    if _STATEMENT.match(words):
        return bool(_WAY_OF_WORKING.search(words)) and not words.startswith(("i ", "i'", "my "))
    return bool(_ORDER.match(words) or _OBLIGES.search(words) or _WAY_OF_WORKING.search(words))


def _has_secret(rule: str) -> bool:
    """Redaction knows a secret by its shape or its label, which a password in prose may lack."""
    return any(_GIVES_A_VALUE.search(rule[name.end() :]) for name in _NAMES_A_SECRET.finditer(rule))


def _has_subject(rule: str) -> bool:
    """A rule such as "never do that again" tells a later session nothing."""
    words = {piece for word in _WORD.findall(rule.lower()) for piece in word.split("'")}
    needed = 2 if _POINTS.search(rule.lower()) else 1
    return len(words - _EMPTY_WORDS) >= needed
