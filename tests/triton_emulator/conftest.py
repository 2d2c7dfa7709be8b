import os
import tempfile

import layoutfuzz

os.environ["FLAGGEMS_CACHE_DIR"] = os.path.join(tempfile.gettempdir(), f"flag-gems-{os.getuid()}")
layoutfuzz.emulate_gpu()
