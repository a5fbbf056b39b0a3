import { isIP } from 'node:net';
import { CelError } from '../errors.ts';
import { fn, method, type Overload } from '../overload.ts';
import { CelObject, type Value } from '../values/value.ts';

const RANGE = /^([^/]+)\/(0|[1-9]\d{0,2})$/;

/** An address and how many of its leading bits count. For a `net.IP`, all do. */
class Network extends CelObject {
  readonly typeName: 'net.IP' | 'net.CIDR';
  readonly width: 32 | 128;
  readonly bits: bigint;
  readonly prefix: number;

  constructor(width: 32 | 128, bits: bigint, prefix?: number) {
    super();
    this.typeName = prefix === undefined ? 'net.IP' : 'net.CIDR';
    this.width = width;
    this.bits = bits;
    this.prefix = prefix ?? width;
  }

  contains(other: Network): boolean {
    const rest = BigInt(this.width - this.prefix);
    return other.width === this.width && other.prefix >= this.prefix && other.bits >> rest === this.bits >> rest;
  }

  override equals(other: Value): boolean {
    if (!(other instanceof Network) || other.typeName !== this.typeName) return false;
    return other.width === this.width && other.bits === this.bits && other.prefix === this.prefix;
  }

  override toString(): string {
    const bytes = Buffer.from(this.bits.toString(16).padStart(this.width / 4, '0'), 'hex');
    const address = this.width === 32 ? bytes.join('.') : shorten(bytes.toString('hex').replace(/.{4}(?=.)/g, '$&:'));
    return this.typeName === 'net.IP' ? address : `${address}/${this.prefix}`;
  }
}

const isUnspecified = within('0.0.0.0/32', '::/128');
const isLoopback = within('127.0.0.0/8', '::1/128');
const isLinkLocalUnicast = within('169.254.0.0/16', 'fe80::/10');
const isToMany = within('224.0.0.0/4', '255.255.255.255/32', 'ff00::/8');
const isLinkLocalMulticast = within('224.0.0.0/24', ...Array.from('0123456789abcdef', (flags) => `ff${flags}2::/16`));

export const NETWORKS: readonly Overload[] = [
  fn('ip(string): net.IP', ip),
  fn('cidr(string): net.CIDR', cidr),
  fn('isIP(string): bool', (text: string) => parseAddress(text) !== undefined),
  fn('isCIDR(string): bool', (text: string) => parseRange(text) !== undefined),
  fn('ip.isCanonical(string): bool', (text: string) => ip(text).toString() === text),
  fn('string(net.IP): string', String),
  fn('string(net.CIDR): string', String),
  method('net.IP.family(): int', ({ width }: Network) => (width === 32 ? 4 : 6)),
  ...Object.entries({ isUnspecified, isLoopback, isLinkLocalUnicast, isLinkLocalMulticast }).map(([name, test]) =>
    method(`net.IP.${name}(): bool`, test),
  ),
  method(
    'net.IP.isGlobalUnicast(): bool',
    (address: Network) => ![isUnspecified, isLoopback, isLinkLocalUnicast, isToMany].some((test) => test(address)),
  ),
  method('net.CIDR.containsIP(net.IP): bool', (range: Network, address: Network) => range.contains(address)),
  method('net.CIDR.containsIP(string): bool', (range: Network, text: string) => range.contains(ip(text))),
  method('net.CIDR.containsCIDR(net.CIDR): bool', (range: Network, other: Network) => range.contains(other)),
  method('net.CIDR.containsCIDR(string): bool', (range: Network, text: string) => range.contains(cidr(text))),
  method('net.CIDR.ip(): net.IP', ({ width, bits }: Network) => new Network(width, bits)),
  method('net.CIDR.prefixLength(): int', ({ prefix }: Network) => prefix),
  method('net.CIDR.masked(): net.CIDR', ({ width, bits, prefix }: Network) => {
    const rest = BigInt(width - prefix);
    return new Network(width, (bits >> rest) << rest, prefix);
  }),
];

function ip(text: string): Network {
  const address = parseAddress(text);
  if (address) return address;
  throw new CelError(`IP Address ${JSON.stringify(text)} parse error during conversion from string`);
}

function cidr(text: string): Network {
  const range = parseRange(text);
  if (range) return range;
  throw new CelError(`network address parse error during conversion from string: ${JSON.stringify(text)}`);
}

function within(...texts: string[]): (address: Network) => boolean {
  const ranges = texts.map(cidr);
  return (address) => ranges.some((range) => range.contains(address));
}

/** Kubernetes refuses zones, and IPv4 addresses mapped into IPv6. */
function parseAddress(text: string): Network | undefined {
  const family = text.includes('%') ? 0 : isIP(text);
  if (family === 0) return undefined;
  if (family === 4) return new Network(32, BigInt(Buffer.from(text.split('.').map(Number)).readUInt32BE()));
  const [head = '', tail = ''] = shorten(text)
    .split('::')
    .map((half) => half.replace(/(\w+):?/g, (_, group: string) => group.padStart(4, '0')));
  const bits = BigInt(`0x${head}${tail.padStart(32 - head.length, '0')}`);
  return bits >> 32n === 0xffffn ? undefined : new Network(128, bits);
}

function parseRange(text: string): Network | undefined {
  const [, written = '', prefix] = RANGE.exec(text) ?? [];
  const address = parseAddress(written);
  return address && Number(prefix) <= address.width
    ? new Network(address.width, address.bits, Number(prefix))
    : undefined;
}

/** The canonical text of an IPv6 address. */
function shorten(address: string): string {
  return new URL(`http://[${address}]`).hostname.slice(1, -1);
}
