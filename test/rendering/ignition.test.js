import assert from "node:assert/strict";
import {
  config,
  file,
  ignition,
  lettered,
  merged,
  refusal,
  withFiles,
  withUnits,
  withUsers,
} from "../support/machine-configs.js";

const filesOf = (...specs) => merged(...specs).config.storage.files;
const storage = (sections, version) => ignition({ storage: sections }, version);
const sourced = (source, more) => withFiles({ path: "/a", contents: { source, ...more } });
const unit = (contents) => withUnits({ name: "a.service", contents });
const partitions = (...list) => storage({ disks: [{ device: "/dev/sda", partitions: list }] });

describe("Ignition", () => {
  describe("reading", () => {
    it("matches keys in any case, drops nulls and unknown keys, and keeps false, 0 and empty text", () => {
      const raw = { PATH: "/a", Mode: 0, overwrite: false, user: null, colour: "red", contents: { source: "" } };
      assert.deepEqual(filesOf(withFiles(raw)), [{ path: "/a", mode: 0, overwrite: false, contents: { source: "" } }]);
    });

    it("drops what the declared version does not know", () => {
      const kernelArguments = { shouldExist: ["quiet"] };
      assert.equal(merged(ignition({ kernelArguments }, "3.2.0")).config.kernelArguments, undefined);
      assert.deepEqual(merged(ignition({ kernelArguments }, "3.3.0")).config.kernelArguments, kernelArguments);
    });

    it("loses a Tang advertisement in 3.4, as the operator does", () => {
      const tang = [{ url: "http://tang", thumbprint: "t", advertisement: "{}" }];
      const kept = (version) =>
        merged(storage({ luks: [{ name: "l", device: "/dev/a", clevis: { tang } }] }, version)).config.storage.luks[0]
          .clevis.tang[0].advertisement;
      assert.deepEqual(["3.4.0", "3.5.0"].map(kept), [undefined, "{}"]);
    });
  });

  describe("2.x", () => {
    const legacy = (path, text, fields) => file(path, text, { filesystem: "root", ...fields });

    it("reverses files, keeps the last of a path and cleans paths", () => {
      const files = [legacy("/a", "first"), legacy("/x/../b", "b"), legacy("/a", "last")];
      assert.deepEqual(filesOf(storage({ files }, "2.2.0")), [
        file("/a", "last", { overwrite: true }),
        file("/b", "b", { overwrite: true }),
      ]);
    });

    it("joins repeated units' drop-ins and core's keys", () => {
      const units = ["1.conf", "2.conf"].map((name) => ({
        name: "a.service",
        enable: true,
        mask: false,
        dropins: [{ name }],
      }));
      const users = [
        ["a", "b"],
        ["b", "c"],
      ].map((sshAuthorizedKeys) => ({ name: "core", sshAuthorizedKeys }));
      const { systemd, passwd } = merged(ignition({ systemd: { units }, passwd: { users } }, "2.2.0")).config;
      assert.deepEqual(systemd.units, [
        { name: "a.service", enabled: true, dropins: [{ name: "2.conf" }, { name: "1.conf" }] },
      ]);
      assert.deepEqual(passwd.users, [{ name: "core", sshAuthorizedKeys: ["b", "c", "a"] }]);
    });

    it("gives 2.1 files a mode, and 2.0 files an owner too", () => {
      const of = (version) => filesOf(storage({ files: [legacy("/a")] }, version))[0];
      assert.deepEqual(of("2.1.0"), file("/a", "x", { overwrite: true, mode: 0 }));
      assert.deepEqual(of("2.0.0"), { ...of("2.1.0"), user: { id: 0 }, group: { id: 0 } });
    });

    it("keeps an empty password hash, except in 2.0", () => {
      const hashOf = (version) =>
        merged(ignition({ passwd: { users: [{ name: "core", passwordHash: "" }] } }, version)).config.passwd.users[0]
          .passwordHash;
      assert.deepEqual(["2.0.0", "2.1.0", "2.2.0"].map(hashOf), [undefined, "", ""]);
    });
  });

  describe("merging", () => {
    it("keeps the parent's places, lets the child's values win, and appends new entries", () => {
      const files = filesOf(
        withFiles(file("/a", "1", { mode: 420 }), file("/b")),
        withFiles(file("/c"), file("/a", "2")),
      );
      assert.deepEqual(
        files.map(({ path }) => path),
        ["/a", "/b", "/c"],
      );
      assert.deepEqual(files[0], file("/a", "2", { mode: 420, overwrite: true }));
    });

    it("lets a link displace a file of its path", () => {
      const links = [{ path: "/a", target: "/b" }];
      assert.deepEqual(merged(withFiles(file("/a")), storage({ links })).config.storage, { links });
    });

    it("inherits a hash but never compression", () => {
      const verification = { hash: `sha256-${"0".repeat(64)}` };
      const [{ contents }] = filesOf(sourced("data:,1", { compression: "gzip", verification }), sourced("data:,2"));
      assert.deepEqual(contents, { source: "data:,2", verification });
    });

    it("keeps an empty compression only when nothing is merged onto it", () => {
      const first = sourced("data:,1", { compression: "" });
      assert.deepEqual(
        [{}, ignition()].map((next) => filesOf(first, next)[0].contents.compression),
        ["", undefined],
      );
    });

    it("removes a header by one without a value", () => {
      const headers = (...httpHeaders) => sourced("https://example.com/a", { httpHeaders });
      const [{ contents }] = filesOf(headers({ name: "A", value: "1" }), headers({ name: "A" }, { name: "B" }));
      assert.deepEqual(contents.httpHeaders, [{ name: "B" }]);
    });

    it("unites SSH keys in order", () => {
      const keys = (...sshAuthorizedKeys) => withUsers({ name: "core", sshAuthorizedKeys });
      assert.deepEqual(merged(keys("b", "a"), keys("c", "b")).config.passwd.users[0].sshAuthorizedKeys, [
        "b",
        "a",
        "c",
      ]);
    });
  });

  describe("refuses, naming the config and the field,", () => {
    for (const [what, spec, field] of [
      ["a newer version", ignition({}, "3.6.0"), "ignition.version"],
      ["a wrong type", withFiles(file("/a", "x", { mode: "0644" })), "storage.files[0].mode"],
      ["a fraction", withFiles(file("/a", "x", { mode: 1.5 })), "storage.files[0].mode"],
      ["a decimal mode", withFiles(file("/a", "x", { mode: 644 })), "storage.files[/a].mode"],
      ["a repeated path", withFiles(file("/a"), file("/a")), "storage.files[/a]"],
      ["an unclean path", withFiles(file("/a/")), "storage.files[/a/].path"],
      [
        "a path below a link",
        storage({ files: [file("/l/a")], links: [{ path: "/l", target: "/t" }] }),
        "storage.files[/l/a]",
      ],
      [
        "an owner with id and name",
        withFiles(file("/a", "x", { user: { id: 0, name: "root" } })),
        "storage.files[/a].user",
      ],
      ["an unknown scheme", sourced("ftp://example.com/a"), "storage.files[/a].contents.source"],
      ["a space in a data URL", sourced("data:,a b"), "storage.files[/a].contents.source"],
      ["unpadded base64", sourced("data:;base64,QQ"), "storage.files[/a].contents.source"],
      ["an unknown media type", sourced("data:font/woff,a"), "storage.files[/a].contents.source"],
      ["unknown compression", sourced("data:,", { compression: "xz" }), "storage.files[/a].contents.compression"],
      [
        "a short hash",
        sourced("data:,", { verification: { hash: "sha256-0" } }),
        "storage.files[/a].contents.verification.hash",
      ],
      ["a unit without a type", withUnits({ name: "a" }), "systemd.units[a].name"],
      ["an unclosed section", unit("[Unit\n"), "systemd.units[a.service].contents"],
      ["a continuation before CRLF", unit("[Unit]\r\nA=1 \\\r\n  b\r\n"), "systemd.units[a.service].contents"],
      ["a long line", unit(`[Unit]\nA=${"a".repeat(2048)}\n`), "systemd.units[a.service].contents"],
      [
        "overlapping partitions",
        partitions({ number: 1, startMiB: 1, sizeMiB: 9 }, { number: 2, startMiB: 9, sizeMiB: 1 }),
        "storage.disks[/dev/sda].partitions",
      ],
      [
        "a long label",
        storage({ filesystems: [{ device: "/a", format: "xfs", label: "a".repeat(13) }] }),
        "storage.filesystems[/a].label",
      ],
      [
        "spares in a stripe",
        storage({ raid: [{ name: "r", level: "raid0", devices: ["/a"], spares: 1 }] }),
        "storage.raid[r].spares",
      ],
      ["LUKS without a device", storage({ luks: [{ name: "l" }] }), "storage.luks[l].device"],
      ["another user in 2.x", ignition({ passwd: { users: [{ name: "eve" }] } }, "2.2.0"), "passwd.users[eve]"],
      ["networkd", ignition({ networkd: { units: [{ name: "a.network" }] } }, "2.2.0"), "networkd.units"],
    ]) {
      it(what, () =>
        assert.deepEqual(refusal(lettered({}, spec)).split(": ").slice(0, 2), [
          "MachineConfig b",
          `spec.config.${field}`,
        ]),
      );
    }

    it("an unknown extension, but only beside a config", () => {
      assert.deepEqual(merged({ extensions: ["htop"] }).extensions, ["htop"]);
      assert.match(refusal(config("a", { ...ignition(), extensions: ["htop"] })), /a: spec.extensions: htop/);
    });

    it("every bad config at once, without its secrets or control characters", () => {
      const specs = [
        sourced("data:,hunter2 "),
        unit("[Unit]\nhunter2\n"),
        { config: "hunter2" },
        { fips: "hunter2" },
        withFiles(file("\x1b[2J")),
      ];
      const message = refusal(lettered(...specs));
      assert.deepEqual(message.match(/(?<=^MachineConfig )\w/gm), ["a", "b", "c", "d", "e"]);
      assert.ok(!message.includes("hunter2") && !message.includes("\x1b"), message);
    });
  });
});
