const MASK = "(masked)";

const SECRET_PATH =
  /^\/var\/lib\/kubelet\/config\.json$|pull-?secret|\/auth\.json$|\.docker(?:cfg|\/config\.json)$|\/g?shadow$|\.(?:key|keys|keytab|secrets)$/;
const SECRET_CONTENTS = /"auths?"\s*:|PRIVATE KEY(?: BLOCK)?-----|client-key-data/;
const SECRET_SETTING = /(?:passwordHash|httpHeaders\[.*\]\.value|keyFile\.source|custom\.config)$/;

/** Each keeps its first group and masks the rest of its match. */
const SECRETS_IN_A_LINE = [
  /()\$(?:[156y7]|2[abxy]|gy|apr1)\$[\w./$=]{8,}/g,
  /()grub\.pbkdf2\.\S+/g,
  /(:\/\/)[^\s/@]{1,512}(?=@)/g,
  /((?:password|passwd|passphrase|secret|token|psk|(?:access|api)[_-]?key)["']?[ \t]{0,8}[=:][ \t]{0,8})\S.*/gi,
];

/** Whether none of a file may be shown: a pull secret or a private key, by its usual path or by what it holds. */
export function isSecretFile(path: string, text: string): boolean {
  return SECRET_PATH.test(path) || SECRET_CONTENTS.test(text);
}

/** Masks password hashes, credentials in URLs, and values that are assigned to a name such as `password`. */
export function maskLine(line: string): string {
  return SECRETS_IN_A_LINE.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), line);
}

/** For a line `path: value` of an entry's settings. A source may hold its data, or a signature in its query. */
export function maskSetting(line: string): string {
  const path = line.slice(0, Math.max(line.indexOf(': "'), 0));
  if (SECRET_SETTING.test(path)) return `${path}: ${MASK}`;
  return maskLine(path.endsWith("source") ? line.replace(/("data:|\?).*/s, `$1${MASK}"`) : line);
}
