"""The words that extraction knows."""

from ..tables import word_set

# Past forms of verbs that change something, by the category that they suggest.
INFRASTRUCTURE_VERBS = word_set(
    """decommissioned deployed drained mounted provisioned rebooted redeployed reloaded rerouted
    restarted scaled shifted shut spun terminated tore torn"""
)
CONFIG_VERBS = word_set(
    """activated adjusted bumped capped changed commented configured cut decreased disabled doubled
    enabled extended flipped increased lowered muted overrode pinned raised re-enabled reduced reset
    restricted set shortened switched tightened toggled tuned turned uncommented unset"""
)
RESULT_VERBS = word_set("merged deployed installed restored published")
# In the passive these mostly tell where something came from.
ORIGIN_VERBS = word_set("built closed created implemented opened released split started written")
CHANGE_VERBS = (INFRASTRUCTURE_VERBS | CONFIG_VERBS | RESULT_VERBS | ORIGIN_VERBS) | word_set(
    """added applied archived backed backfilled booked bought canceled cancelled cleaned cleared
    cloned committed completed converted copied deleted downgraded downloaded dropped exported filed
    finished fixed flushed generated granted imported killed migrated moved patched paused promoted
    pruned purged pushed rebased rebuilt recreated refactored regenerated removed renamed renewed
    replaced reverted revoked rewritten rewrote rotated saved scheduled sent shipped stopped
    submitted swapped synced tagged uninstalled updated upgraded uploaded wiped wrote"""
)
# These report a change only together with a particle: "brought up", "took down".
PHRASAL = word_set("brought came failed put rolled taken took went")
PARTICLES = word_set("back backup behind down live offline online over snapshot up")
# Spelled like the imperative, so they need other evidence that they are past.
AMBIGUOUS_PAST = word_set("set reset unset cut shut split put")
# Things do these by themselves: "prices increased".
SELF_MOVING_VERBS = word_set("changed decreased doubled dropped increased moved turned")

# Any other regular past form counts as a change when its subject is the speaker, except these,
# which are about looking, thinking, saying and trying.
UNCHANGING_VERBS = word_set(
    """addressed agreed analysed analyzed answered asked assumed attempted audited avoided based
    called checked compared confirmed considered continued covered decided described detailed
    detected determined discovered discussed double-checked encountered ensured examined expected
    explained explored failed figured focused followed guessed happened helped identified ignored
    included inspected intended investigated launched learned listed located looked maintained
    managed measured mentioned missed need needed noted noticed observed outlined passed planned
    preserved proceed proposed provided reached realised realized received recommended reported
    reproduced researched reviewed scanned searched showed skipped spotted suggested summarized
    talked tested traced tried used validated verified waited walked wanted worked"""
)

INFRASTRUCTURE_NOUNS = word_set(
    """api backend cluster container daemon database db dns gateway gpu host instance nginx node
    pod port postgres prod production proxy redis replica server service staging traffic tunnel vm
    worker workers online"""
)
SETTING_NOUNS = word_set(
    """config configuration default env flag interval level limit mode option policy retention
    schedule setting settings size threshold timeout ttl variable"""
)

# Words that may stand between a subject and its verb, or before a sentence's first verb.
FILLERS = word_set(
    """again ahead all already alright also and both but done earlier first great instead just later
    next now ok okay plus so sure then today yes yesterday"""
)
IMPERATIVES = (
    "add|ask|avoid|change|check|choose|click|confirm|consider|create|delete|disable|enable|ensure"
    "|feel|go|install|keep(?! in mind)|look|make|open|pick|please|read|remove|replace|restart|run"
    "|fix|see|select|show|start|take|tell|think|try|update|use|verify"
)
# Words that show that a clause has its verb already.
FINITE = word_set(
    """can cannot could may might must should will would are be been do does has have is was were
    follow go include stay suggests"""
)
# A note needs some other word than these to tell a later reader anything.
EMPTY = (FILLERS | FINITE) | word_set(
    """a about am an any apologies app application as at back bad bug bugs build by cause change
    changes clear code codebase complete completes correct error errors everything few file files
    fix fixes following for found gone good here i implementation improvements in issue issues it
    key let live logic made main me mistake my myself need new of on oops our place previous problem
    problems proper push ready request response right root several solution some sorry structure
    task tasks that the them there these things this those three to two up update updates user's we
    what with work working wrong you your"""
)
