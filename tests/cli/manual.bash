# What the tests of the manual's examples load, after helpers.

# Prints the commands of a page's literal blocks: "$ " starts one, and "> " or a final \ goes on.
examples() {
    sed -n '/^\.Bd -literal/,/^\.Ed/p' "$1" |
        sed -e 's/\\-/-/g; s/\\&//g; s/\\(aq/'\''/g; s/\\(dq/"/g; s/\\e/\\/g' |
        awk '/^\$ / || (open && /^>( |$)/) { $0 = substr($0, 3); going = 1 }
            going { print; open = 1; going = /[\\|]$/; next }
            { open = 0 }'
}

# pkg-config and the loader find the build, as they would an installation.
use_build_as_installed() {
    local package
    mkdir pkgconfig
    for package in "$CTR_BUILD"/*.pc; do
        sed -e "s|^libdir=.*|libdir=$CTR_BUILD/.libs|" \
            -e "s|^includedir=.*|includedir=$SOURCE/libcounter/include|" \
            "$package" >"pkgconfig/${package##*/}"
    done
    export PKG_CONFIG_PATH=$PWD/pkgconfig LD_LIBRARY_PATH=$CTR_BUILD/.libs
}
