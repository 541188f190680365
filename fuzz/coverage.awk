# Sums an lcov file by folder, and fails if one is under its floor.
BEGIN {
    FS = "[:,]"
    split("model ref optimized", folders, " ")
    split("95 90 90", floors, " ")
}
$1 == "SF" {
    folder = substr($0, 4 + length(root))
    sub("/.*", "", folder)
}
$1 == "DA" {
    lines[folder]++
    reached[folder] += $3 > 0
}
END {
    for (i = 1; i in folders; i++) {
        folder = folders[i]
        percent = lines[folder] ? 100 * reached[folder] / lines[folder] : 0
        printf "%-10s %5.1f%% of %d lines; the floor is %d%%\n", folder "/", percent, lines[folder], floors[i]
        failed += percent < floors[i]
    }
    exit failed > 0
}
