"""What must work wherever the wheel is installed."""

PROGRAM = """
import json, sys
import tokenfeed
tokenizer = tokenfeed.Tokenizer.from_pretrained(sys.argv[1])
(batch,) = tokenfeed.Dataset(tokenizer, sys.argv[2], tokenfeed.Packing(8), progress=False)
print(json.dumps(tokenizer.decode(batch.input_ids, skip_special_tokens=True)))
"""
