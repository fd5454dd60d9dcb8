"""What the Go, Java and Node.js examples copy from the manual. `./dev examples` runs them."""

import json
import re

import pytest

from support.retries import SERVICE_CONFIG
from support.server import ROOT


@pytest.mark.parametrize("program", ["go/main.go", "java/src/main/java/Windows.java", "node/windows.js"])
def test_each_example_has_the_service_config_that_is_tested(program):
    source = (ROOT / "clients/examples" / program).read_text()
    [config] = re.findall(r'(?:`|""")\s*(\{\s*"loadBalancingConfig".*?)(?:`|""")', source, re.DOTALL)
    assert json.loads(config) == SERVICE_CONFIG
