"""The words that extraction knows."""

from ..tables import word_set

# Past forms of verbs that change something, by the category that they suggest.
INFRASTRUCTURE_VERBS = word_set(
    """autoscaled booted bounced cordoned cycled decommissioned deployed drained exposed
    failed-over hosted launched mounted power-cycled provisioned rebooted redeployed relaunched
    reloaded remounted repointed rescaled restarted scaled shifted rerouted shut spun stood
    terminated tore torn unmounted"""
)
CONFIG_VERBS = word_set(
    """activated adjusted allowlisted blacklisted bumped capped changed configured cut deactivated
    decreased dialed dialled disabled doubled enabled extended flipped halved increased lengthened
    limited loosened lowered muted overridden overrode pinned raised re-enabled reconfigured
    reduced reenabled relaxed reset restricted commented uncommented set shortened silenced
    switched throttled tightened toggled tuned turned tweaked unmuted unpinned unset upped
    whitelisted widened"""
)
STATE_VERBS = word_set(
    """added applied archived backed backfilled blocked booked built bought canceled cancelled
    cherry-picked cleaned cleared cloned closed committed completed compressed consolidated
    converted copied created deleted deprecated destroyed downgraded downloaded dropped emptied
    encrypted erased exported filed finished fixed flushed forked generated granted implemented
    imported initialised initialized installed invited issued killed landed linked locked merged
    migrated moved opened patched paused pointed promoted pruned published purged pushed re-created
    rebased rebuilt recreated refactored regenerated registered reindexed reinstalled released
    removed renamed renewed reopened replaced rescheduled resized restored resumed retired reverted
    revoked rewritten rewrote rolled rotated saved scaffolded scheduled seeded sent shipped split
    squashed started stopped submitted suspended swapped synced tagged transferred truncated
    uninstalled unlocked unsubscribed updated upgraded uploaded wiped wired written wrote"""
)
# These report a change only together with a particle: "brought up", "took down", "set up".
PHRASAL_INFRASTRUCTURE = word_set(
    """brought-up brought-down brought-back brought-online took-down taken-down took-offline
    taken-offline failed-over rolled-out rolled-back cut-over went-live went-down came-back came-up
    went-out fired-up"""
)
PHRASAL_STATE = word_set(
    """set-up got-rid took-out took-snapshot took-backup made-backup put-behind made-private
    made-public"""
)
PARTICLES = word_set("back down live offline online out over rid up")
CHANGE_VERBS = INFRASTRUCTURE_VERBS | CONFIG_VERBS | STATE_VERBS

# Any other regular past form counts as a change when its subject is the speaker, except these,
# which are about looking, thinking, saying and trying.
UNCHANGING_VERBS = word_set(
    """addressed advised agreed aimed analysed analyzed answered appreciated asked assessed assumed
    attempted audited avoided based believed benchmarked browsed calculated called checked claimed
    clarified compared concerned concluded confirmed confused considered continued counted
    covered maintained
    cross-checked debugged decided demonstrated described designed detailed detected determined
    diagnosed discovered discussed double-checked encountered enjoyed estimated evaluated examined
    excited expected experienced explained explored failed feed figured focused followed gathered
    glanced grepped guessed happened helped highlighted hoped identified ignored illustrated
    imagined included inspected intended interested interpreted investigated learned liked listed
    listened lived located looked loved managed measured mentioned missed monitored need needed
    noted noticed observed offered outlined overlooked parsed passed peeked pinged planned played
    preferred presented proceed profiled promised proposed provided queried quoted re-checked
    reached realised realized received rechecked recognized recommended referenced referred
    remembered reported reproduced researched reviewed sampled scanned searched seemed showed
    skimmed skipped speed spotted stated stayed struggled studied suggested summarised summarized
    supposed suspected talked tested touched traced tracked trained tried used validated verified
    viewed visited waited walked wanted warned watched weighed wondered worked worried"""
)

# Spelled like the imperative, so they need other evidence that they are past.
AMBIGUOUS_PAST = word_set("set reset unset cut shut split")
# With one of the nouns below, these verbs are about running systems.
OPERATING_VERBS = word_set(
    "attached killed migrated moved opened paused pointed promoted resized resumed started stopped"
)
INFRASTRUCTURE_NOUNS = word_set(
    """api backend balancer bastion box broker cdn cluster container containers daemon database db
    dns deployment deploy rollout droplet endpoint firewall gateway gpu host ingress instance
    instances kafka kubernetes mysql nginx node nodes ollama pid pod pods port postgres prod
    production proxy redis region replica replicas runner runners server servers service services
    staging traffic tunnel vm vpn vps worker workers"""
)
SETTING_NOUNS = word_set(
    """allowlist concurrency config configuration default env flag interval level limit mode
    option policy quota retention retries schedule setting settings size temperature threshold
    timeout timezone ttl variable whitelist"""
)
# Everyday verbs such as "started" and "turned" report nothing unless the sentence is technical.
WEAK_VERBS = word_set(
    """backed blocked cut dropped landed limited opened pointed rolled shut split started stood
    stopped tore turned"""
)
# In the passive these mostly tell where something came from: "the bridge was built in stone".
ORIGIN_VERBS = word_set(
    "built closed created implemented launched opened published released split started written"
)
# Changing these changes the answer, not the world.
DISCOURSE_NOUNS = word_set(
    """above analogy answer below bullet comments draft essay example examples explanation
    mind outline paragraph paragraphs phrasing poem reply response sentence sentences snippet story
    summary tone wording"""
)

# Words that may stand between a subject and its verb, or before a sentence's first verb.
FILLERS = word_set(
    """actually again ahead all already alright also and anyway both btw but done earlier
    eventually finally first fyi great instead just lastly later meanwhile next now ok okay plus
    second so subsequently sure then therefore third today tonight ultimately yep yes yesterday"""
)
SUBORDINATORS = word_set(
    """assuming had how if imagine once provided say suppose supposing unless until were what
    when whenever whether"""
)
RELATIVES = word_set("that which what whatever where who how why everything anything as")
MODALS = word_set("can cannot could may might must shall should will would")
NEGATIONS = word_set("almost nearly neither never no nobody none not nothing")
IMPERATIVES = word_set(
    """add ask avoid be change check choose click confirm consider create delete disable enable ensure
    feel go install keep let look make open pick please read remove replace restart run see
    select start take tell think try update use verify wait"""
)
FINITE = MODALS | word_set("are been do does got has have is was were")
# A note needs some other word than these to tell a later reader anything.
EMPTY = (
    FILLERS
    | FINITE
    | word_set(
        """a about ah am an any app application assessment previous response push apologies apologize as at back bad before bug bugs by catch cause change
    changes clear code complete correct error errors everything few file files fix fixes following
    for found gone good here hmm i implementation improvements in is issue issues it key let main
    major me mistake mistaken misspoke my myself made need new of on oops our perfect place problem
    problems ready right root scratch several solution some sorry stand status take task that the
    them there these things this those three to two up update updates us walk we what with work
    working works wrong you your"""
    )
)
