"""The speeds that the project sets itself. Each is a least ratio, without start-up."""

from .models import Family

# The whole job on one core over gigatoken's encoding alone, at the default memory limit.
OVER_GIGATOKEN = {
    Family.BYTE_LEVEL: {"en": 1.0, "code": 1.0, "ru": 1.5, "zh": 1.5},
    Family.BYTE_FALLBACK: {"en": 2.0, "code": 2.0, "ru": 2.0, "zh": 2.0},
}
OVER_DATATROVE = {"en": 100.0}

# These three have the next two targets.
RACED_TOKENIZERS = ("gpt2", "llama3", "qwen3")
# The whole job with its start-up, on plain text, over gigatoken's encoding with a warm cache.
OVER_WARM_GIGATOKEN = 1.3
# Over the first release.
OVER_RELEASE = {"zh": 1.5, "multi": 1.5}
NO_SLOWER = 0.97
GZIP_OVER_RELEASE = 2.0
GZIP_WINDOWS_OVER_RELEASE = 5.0
SMALL_FILES_OVER_RELEASE = 2.0

# Under this limit, over the default one.
TIGHT_LIMIT = "256M"
UNDER_TIGHT_LIMIT = 0.85

# Two ranks must reach either. The second allows for cores that slow each other down.
OVER_ONE_RANK = 1.85
OVER_INDEPENDENT_RUNS = 0.95

# The whole job with a model's own template, start-up included, over the batch call alone.
OVER_APPLY_CHAT_TEMPLATE = 30.0

# One rank that reads from S3 through a delay, and a whole job on S3 over datatrove's there.
OF_LOCAL_SPEED = 0.7
OVER_DATATROVE_ON_S3 = 30.0

# The whole job with the three quality filters, start-up included, over datatrove's filters alone.
OVER_DATATROVES_FILTERS = 150.0
# The extra time of a job with one --where that every record passes.
COST_OF_WHERE = 0.1

# The whole of `curate --dedup near`, start-up included, over datatrove's four stages.
OVER_DATATROVES_MINHASH = 200.0
# These two are upper bounds on a time, and the second holds with this much memory.
CURATE_OVER_CONVERT_TIME = 3.0
TIME_FOR_TEN_TIMES_THE_DOCUMENTS = 15.0
BYTES_FOR_A_DOCUMENT = 20

# `curate` without deduplication, start-up included.
SELECTION_OVER_CONVERT = 2.0
# An upper bound.
CPU_FOR_FOUR_TIMES_THE_SHUFFLE = 5.0

# The large run must take the offsets beyond 32 bits.
TOKENS_OF_LARGE_RUN = 2**32
