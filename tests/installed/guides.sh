# The guides and their workflows do what they say.

# Runs a workflow's steps that have no name; those that have one install things.
work_through() {
    local commands SHARD=1/8 SEED=11 FUZZ_SECONDS=1
    commands=$(sed -n 's/^ *- run: //p' "$docs/examples/workflows/$1")
    [ -n "$commands" ]
    eval "$commands"
}

test_validate_a_kernel() {
    follow validate-a-kernel.md
    work_through kernel.yml
}

test_gate_a_release() {
    follow gate-a-release.md
    work_through goldens.yml
}

test_fuzz_a_loader() {
    follow fuzz-a-loader.md
    work_through loader.yml
}
