from importlib.util import find_spec

if find_spec("torch"):
    import torch

    # On a busy machine, threads that wait for each other make tiny networks ten times slower.
    torch.set_num_threads(1)
else:
    collect_ignore_glob = ["*"]
