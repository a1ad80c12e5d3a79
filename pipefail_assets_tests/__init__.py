import gc
import os

gc.set_threshold(50_000)  # as the command does

# Threads that spin while they wait would starve the other test process.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
