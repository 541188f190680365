# The files in fixtures/ are committed, so only a change to the cases needs PyTorch.
.PHONY: pytorch-fixtures
pytorch-fixtures: $(MODELS_READY)
	$(MODELS_PYTHON) tests/pytorch/fixtures.py
