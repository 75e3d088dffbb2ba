BINDIR        ?= $(PREFIX)/bin
SBINDIR       ?= $(PREFIX)/sbin
MANDIR        ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
INSTALL       ?= install

INSTALLED_PROGRAM    = $(DESTDIR)$(BINDIR)/profilefs
INSTALLED_HELPER     = $(DESTDIR)$(SBINDIR)/mount.fuse.profilefs
INSTALLED_MANUAL     = $(DESTDIR)$(MANDIR)/man1/profilefs.1
INSTALLED_COMPLETION = $(DESTDIR)$(COMPLETIONDIR)/profilefs

DIST_FILES = Makefile LICENSE $(wildcard *.md) decoders docs fs include tests \
	.ci .clang-format .clang-tidy .shellcheckrc $(wildcard .gitattributes) .gitignore

.PHONY: deps deps-all install uninstall dist deb

deps:
	@fs/install/deps

deps-all: | $(filter deps,$(MAKECMDGOALS))
	@fs/install/deps --all

install: $(BUILD)/profilefs
	$(INSTALL) -D -m 755 $< "$(INSTALLED_PROGRAM)"
	sed 's|@BINDIR@|$(BINDIR)|' fs/install/mount.fuse.profilefs | \
		$(INSTALL) -D -m 755 /dev/stdin "$(INSTALLED_HELPER)"
	$(INSTALL) -D -m 644 docs/profilefs.1 "$(INSTALLED_MANUAL)"
	$(INSTALL) -D -m 644 fs/install/completion.bash "$(INSTALLED_COMPLETION)"

uninstall:
	$(RM) "$(INSTALLED_PROGRAM)" "$(INSTALLED_HELPER)" "$(INSTALLED_MANUAL)" \
		"$(INSTALLED_COMPLETION)"

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/profilefs-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
		--transform='s|^|profilefs-$(VERSION)/|S' $(DIST_FILES)

deb: $(BUILD)/profilefs
	$(RM) -r $(BUILD)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/profilefs
	fs/install/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
