"""What test_python_trainers.py runs where PyTorch is: python python_trainers.py NAME ARGUMENT..."""

import json
import sys

import torch
from torch.utils.data import DataLoader

import tokenmill


def workers(folder):
    """The batches of workers are those of the parent, which has read before they start."""
    dataset = tokenmill.open(folder)
    documents = dataset.documents()
    sampler = tokenmill.TokenBudgetSampler(documents, 4096, seed=3)

    def batches(**options):
        collator = tokenmill.Collator(dataset)
        loader = DataLoader(documents, batch_sampler=sampler, collate_fn=collator, **options)
        return [batch["labels"].tolist() for batch in loader]

    alone = batches()
    assert sum(map(len, alone)) == len(dataset)
    for method in ("fork", "spawn"):
        assert batches(num_workers=2, multiprocessing_context=method) == alone
    sampler.set_epoch(0, start=3)
    assert batches(num_workers=2) == alone[3:] != []


def packing(folder):
    """A model gives packed documents the loss that it gives them apart."""
    from transformers import LlamaConfig, LlamaForCausalLM

    dataset = tokenmill.open(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = LlamaConfig(
        vocab_size=dataset.vocab_size, num_hidden_layers=1, initializer_range=0.5, **sizes
    )
    torch.manual_seed(0)
    model, collate = LlamaForCausalLM(config), tokenmill.Collator(dataset)
    packed = tokenmill.pack(dataset, 512)
    rows = [packed[-2], packed[-1]]
    documents = [document for row in rows for document in row.documents]
    assert len(documents) > len(rows)
    together, apart = (model(**collate(some), use_cache=False).loss for some in (rows, documents))
    torch.testing.assert_close(together, apart)


def tiny_models(text_folder, vision_folder):
    """Puts random weights beside the tokenizers."""
    import transformers as hf

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 2, "vocab_size": 400}
    hf.Qwen2ForCausalLM(hf.Qwen2Config(**sizes)).save_pretrained(text_folder)
    id_of = hf.AutoTokenizer.from_pretrained(vision_folder).convert_tokens_to_ids
    rope = {"rope_type": "default", "mrope_section": [2, 3, 3], "rope_theta": 10000.0}
    vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2}
    config = hf.Qwen2_5_VLConfig(
        text_config=sizes | {"rope_parameters": rope},
        vision_config=vision | {"out_hidden_size": 32, "fullatt_block_indexes": [0]},
        image_token_id=id_of("<|image_pad|>"),
        video_token_id=id_of("<|video_pad|>"),
        vision_start_token_id=id_of("<|vision_start|>"),
        vision_end_token_id=id_of("<|vision_end|>"),
    )
    hf.Qwen2_5_VLForConditionalGeneration(config).save_pretrained(vision_folder)


def llama_factory(jobs):
    """Trains as `llamafactory-cli train FILE` does, for each file, with one import."""
    from llamafactory.cli import main

    for path in json.loads(jobs):
        sys.argv = ["llamafactory-cli", "train", path]
        main()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
