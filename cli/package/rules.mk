# What users get: the public libraries, an installation, a tarball and a Debian package.
# See docs/install.md.
VERSION := $(shell sed -n 's/^.define LKS_VERSION "\(.*\)"/\1/p' include/lockstep/model.h)
# Releases with the same first two numbers have the same binary interface.
SERIES := $(basename $(VERSION))
SHARED := liblockstep.so.$(VERSION)
SONAME := liblockstep.so.$(SERIES)
LIBRARIES := $(addprefix $(BUILD)/,liblockstep.a liblockstep-mutator.a $(SHARED))
MUTATOR_LIBS := -lprotobuf-nanopb -lm

# Making them takes an ELF linker.
all: $(if $(findstring apple,$(MACHINE)),,$(LIBRARIES))

# Links the prerequisites into one object in which only the names $1 are global, so that no
# internal name can clash with a user's. $2 has more flags. Link-time optimization ends here.
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
END_LTO = $(and $(filter -flto%,$(CFLAGS)),$(filter -flto%,$(CFLAGS)) \
            $(if $(findstring clang,$(shell $(CC) --version)),,-flinker-output=nolto-rel))
define seal
$(CC) -r -nostdlib $(END_LTO) $2 $(filter %.o %.a,$^) -o $@
$(OBJCOPY) --wildcard --keep-global-symbol='$1' $@
endef

$(BUILD)/obj/lockstep.o: $(LIBRARY_OBJECTS) $(BUILD)/gen/members
	$(call seal,lks_*)

$(BUILD)/obj/mutator.o: $(BUILD)/libmutator.a
	$(call seal,lks_mutate_onnx,-u lks_mutate_onnx)

$(BUILD)/liblockstep.a: $(BUILD)/obj/lockstep.o
$(BUILD)/liblockstep-mutator.a: $(BUILD)/obj/mutator.o $(BUILD)/obj/fuzz/mutator/libfuzzer.o

$(BUILD)/$(SHARED): $(BUILD)/obj/lockstep.o cli/package/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) \
	    -Wl,--version-script=$(filter %.map,$^) $< $(LIBS) -o $@

# A cross build names a way to run the command here, such as RUNNER=qemu-aarch64.
$(BUILD)/describe/%: $(BUILD)/lockstep
	@mkdir -p $(@D)
	$(RUNNER) $< describe $* > $@

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

INSTALLER_VARIABLES := BUILD DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR VERSION SERIES LIBS \
                       MUTATOR_LIBS
INSTALLER = $(foreach name,$(INSTALLER_VARIABLES),$(name)='$(strip $($(name)))') sh cli/package/install.sh

.PHONY: installable install uninstall dist deb release-check
installable: $(BUILD)/lockstep $(LIBRARIES) $(addprefix $(BUILD)/describe/,man bash zsh fish)

install:
	@$(SETUP) build
	@$(MAKE) $(AGAIN) installable
	@$(INSTALLER) install

uninstall:
	@$(INSTALLER) uninstall

dist:
	@test -e .git || { echo "make dist packs the last commit, so it needs a git clone." >&2; exit 2; }
	@git diff --quiet HEAD || echo "Changes that are not committed are left out." >&2
	@mkdir -p $(BUILD)
	git archive --prefix=lockstep-$(VERSION)/ --output=$(BUILD)/lockstep-$(VERSION).tar.gz HEAD

deb:
	@$(SETUP) build deb
	@rm -rf $(BUILD)/deb
	@$(MAKE) $(AGAIN) install DESTDIR='$(abspath $(BUILD))/deb/debian/lockstep' PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture --query DEB_HOST_MULTIARCH)
	@STRIP='$(or $(STRIP),$(shell $(CC) -print-prog-name=strip))' \
	    sh cli/package/deb.sh $(BUILD)/deb $(VERSION) $(SERIES) $(BUILD)

release-check:
	@MAKE='$(MAKE)' bash .ci/release $(BUILD)/release $(STEPS)
