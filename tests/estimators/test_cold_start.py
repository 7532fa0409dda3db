import os
import subprocess
import sys

SCRIPT = """
import numpy as np, orebox as ob
rng = np.random.default_rng(0)
xyz = np.repeat(rng.uniform(0, 300, (30, 3)), 10, axis=0) + np.outer(np.arange(300) % 10, [0, 0, 5])
samples = ob.Samples(xyz, np.sin(xyz[:, 0] / 60) + rng.random(300), holes=np.arange(300) // 10)
print(ob.KrigedBoxRF(trees=2).fit(samples).predict(xyz[:50] + 7)["estimate"].tolist())
"""


def test_kernels_give_the_same_bits_when_just_compiled_and_when_cached(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    cold, cached = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment) for _ in range(2)
    )
    assert cold == cached and b"nan" not in cold
