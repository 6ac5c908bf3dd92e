import random

import pytest

from hipguide.hardware.devices import Gpu
from hipguide.hardware.masks import apply_amd_masks

UUIDS = ["GPU-52a3000000000001", "GPU-52a4000000000002", "GPU-00ff000000000003", None]
GPUS = [
    Gpu("amd", node, "AMD Instinct MI210", "gfx90a", 104, 64, 0, 0, node, uuid=uuid)
    for node, uuid in enumerate(UUIDS)
]


def masked(**masks):
    return apply_amd_masks(GPUS, {f"{name}_VISIBLE_DEVICES": mask for name, mask in masks.items()})


@pytest.mark.parametrize(
    ("masks", "nodes"),
    [
        ({}, [0, 1, 2, 3]),
        ({"ROCR": "2,0"}, [2, 0]),
        ({"ROCR": "2, 0"}, [2, 0]),
        ({"ROCR": "1,9,2"}, [1]),
        ({"ROCR": "1,1,2"}, [1]),
        ({"ROCR": "gpu-52A4,0"}, [1, 0]),
        ({"ROCR": "GPU-00ff000000000003"}, [2]),
        ({"ROCR": "3,GPU-52a,2"}, [3]),
        ({"ROCR": "GPU-XX"}, []),
        ({"ROCR": ""}, []),
        ({"HIP": "1,1,2"}, [1, 2]),
        ({"HIP": "3,-1,2"}, [3]),
        ({"HIP": ""}, []),
        ({"HIP": "", "CUDA": "0"}, []),
        ({"HIP": "2", "CUDA": "1"}, [2]),
        ({"CUDA": "GPU-52a4000000000002"}, [1]),
        ({"CUDA": "GPU-52a3c1d2-0a1b-4c3d-8e9f-001122334455"}, []),
        ({"CUDA": "NoDevFiles"}, []),
        ({"ROCR": "3,1", "HIP": "1"}, [1]),
        ({"ROCR": "1", "CUDA": "1"}, []),
    ],
)
def test_masks_select_as_the_runtime_does(masks, nodes):
    assert [(gpu.index, gpu.node) for gpu in masked(**masks).gpus] == list(enumerate(nodes))


def test_two_masks_together_name_the_one_responsible():
    first, second, advice = masked(ROCR="1", CUDA="1").notes
    assert first.startswith("ROCR_VISIBLE_DEVICES=1 hides 3 of 4")
    assert second.startswith("CUDA_VISIBLE_DEVICES=1 hides every AMD GPU")
    assert "Set only one" in advice


def test_one_mask_is_not_blamed_on_another_where_the_job_lacks_the_first_gpu():
    (note,) = apply_amd_masks(GPUS[1:2], {"HIP_VISIBLE_DEVICES": "1"}).notes
    assert note.startswith("HIP_VISIBLE_DEVICES=1 hides every AMD GPU")


def test_empty_is_told_apart_from_unset():
    assert "set, and empty" in masked(HIP="").notes[0]
    assert masked().notes == ()


def test_any_mask_leaves_distinct_gpus_and_explains_the_rest():
    rng = random.Random(1)
    words = ["0", "1", "2", "3", "4", "-1", "", " ", "GPU-", "GPU-52", "GPU-00", "²", "9" * 5000]
    for _ in range(500):
        names = rng.sample(["ROCR", "HIP", "CUDA"], rng.randint(1, 3))
        found = masked(
            **{name: ",".join(rng.choices(words, k=rng.randint(0, 5))) for name in names}
        )
        assert len({gpu.node for gpu in found.gpus}) == len(found.gpus)
        assert bool(found.notes) == (len(found.gpus) < len(GPUS))
