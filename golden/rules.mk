.PHONY: golden
golden: ready
	$(BUILD)/lockstep golden verify golden --jobs $(JOBS)
