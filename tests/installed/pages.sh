# Following a page of the manual.

# Prints what a page has in code blocks of one language.
blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$docs/$2"; }

# Runs a page's sh blocks. Each line of its text blocks must be in their output, numbers aside.
follow() {
    local commands
    commands=$(blocks sh "$1" | sed -E 's/(.*)  # exits with ([0-9])$/status=0; \1 || status=$?; [ $status = \2 ]/; s/ && /; /')
    [ -n "$commands" ]
    (eval "$commands") 2>&1 | tee ../output
    sed -i 's/[0-9][0-9,.]*/0/g' ../output
    blocks text "$1" | sed 's/[0-9][0-9,.]*/0/g' | while IFS= read -r line; do
        grep -qF -- "$line" ../output
    done
}
