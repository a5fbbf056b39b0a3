import { BlockList, isIP } from 'node:net';

/** Link-local ranges, which hold most clouds' metadata services, and the metadata services that lie outside them. */
export const DEFAULT_BLOCKLIST = [
  '169.254.0.0/16',
  'fe80::/10',
  'fd00:ec2::/32',
  'fd20:ce::254',
  '100.100.100.200',
  '192.0.0.192',
  '168.63.129.16',
  'metadata.google.internal',
  'metadata.internal',
].join(',');

const HOST_NAME = /^[\w-]+(\.[\w-]+)*$/;
const NAT64_PREFIX = { text: '64:ff9b::', bits: 96 };
/** A server may decode these into a path that leaves the allowed prefix. */
const ENCODED_DOT_SEGMENT = /(\/|%2f|%5c)(\.|%2e){2}(\/|%2f|%5c|;|%3b|$)/i;

const entriesOf = (text: string): string[] => text.split(',').flatMap((entry) => entry.trim() || []);
const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 4 ? 'ipv4' : 'ipv6');
/** Without the brackets of an IPv6 address or the dot that ends a fully qualified name. */
const bareHost = (host: string): string => host.toLowerCase().replace(/^\[|\]$|\.$/g, '');

/** Where no call may go. An IPv4 entry also covers its IPv4-mapped and NAT64 forms. */
export class Blocklist {
  readonly #addresses = new BlockList();
  readonly #names = new Set<string>();

  /** Takes addresses, CIDR ranges and host names, separated by commas. Its error completes "… must be". */
  constructor(text: string) {
    for (const entry of entriesOf(text)) {
      const [, host = '', length] = /^([^/]*)(?:\/(\d+))?$/.exec(entry) ?? [];
      const width = isIP(host) === 4 ? 32 : 128;
      if (isIP(host) && Number(length ?? 0) <= width) this.#addRange(host, Number(length ?? width));
      else if (length === undefined && HOST_NAME.test(bareHost(host))) this.#names.add(bareHost(host));
      else throw new Error(`a list of addresses, CIDR ranges and host names, which ${JSON.stringify(entry)} is not`);
    }
  }

  /** `host` is a name or an address, as a URL or a resolver gives it. */
  blocks(host: string): boolean {
    const [bare = ''] = bareHost(host).split('%');
    return isIP(bare) ? this.#addresses.check(bare, familyOf(bare)) : this.#names.has(bare);
  }

  #addRange(address: string, bits: number): void {
    this.#addresses.addSubnet(address, bits, familyOf(address));
    if (isIP(address) === 4) this.#addresses.addSubnet(NAT64_PREFIX.text + address, NAT64_PREFIX.bits + bits, 'ipv6');
  }
}

/** The URL prefixes to which calls are confined. An empty list confines nothing. */
export class Allowlist {
  readonly #prefixes: URL[];

  /** Takes URLs, separated by commas. Its error completes "… must be". */
  constructor(text: string) {
    this.#prefixes = entriesOf(text).map((entry) => {
      if (/^https?:\/\//i.test(entry) && URL.canParse(entry)) return new URL(entry);
      throw new Error(`a list of URLs such as https://api.example.com/v1, which ${JSON.stringify(entry)} is not`);
    });
  }

  allows(url: URL): boolean {
    return this.#prefixes.length === 0 || this.#prefixes.some((prefix) => isUnder(url, prefix));
  }
}

function isUnder(url: URL, prefix: URL): boolean {
  if (url.protocol !== prefix.protocol || url.port !== prefix.port) return false;
  if (bareHost(url.hostname) !== bareHost(prefix.hostname)) return false;
  if (prefix.pathname === '/' || url.pathname === prefix.pathname) return true;
  return url.pathname.startsWith(prefix.pathname.replace(/\/?$/, '/')) && !ENCODED_DOT_SEGMENT.test(url.pathname);
}

export interface Destinations {
  httpBlocklist: Blocklist;
  httpAllowlist: Allowlist;
}

/** Why `url` may not be called, as far as can be told before its host is resolved. The blocklist wins. */
export function refusalOf(url: URL, { httpBlocklist, httpAllowlist }: Destinations): string | undefined {
  // The query and any credentials stay out of messages, which reach reports and Events.
  const shown = JSON.stringify(url.origin + url.pathname);
  if (!httpAllowlist.allows(url)) return `URL ${shown} is not permitted: no matching allowlist entry`;
  if (!httpBlocklist.blocks(url.hostname)) return undefined;
  return `URL ${shown} is blocked: hostname "${url.hostname}" is on the blocklist`;
}
