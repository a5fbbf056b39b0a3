import { CelError } from '../errors.ts';
import { CelObject, type Value } from './value.ts';

export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;

const START_OF_YEAR_1 = -62_135_596_800n * SECOND;
const START_OF_YEAR_10000 = 253_402_300_800n * SECOND;
const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d))$/;

export class Duration extends CelObject {
  readonly typeName = 'google.protobuf.Duration';
  readonly nanos: bigint;

  constructor(nanos: bigint) {
    super();
    if (BigInt.asIntN(64, nanos) !== nanos) throw new CelError('integer overflow');
    this.nanos = nanos;
  }

  override equals(other: Value): boolean {
    return other instanceof Duration && other.nanos === this.nanos;
  }

  override toJson(): string {
    const size = this.nanos < 0n ? -this.nanos : this.nanos;
    return `${this.nanos < 0n ? '-' : ''}${size / SECOND}${fraction(size % SECOND)}s`;
  }
}

export class Timestamp extends CelObject {
  readonly typeName = 'google.protobuf.Timestamp';
  /** Since the Unix epoch. */
  readonly nanos: bigint;
  /** Minutes east of UTC. It shows only when the timestamp is written. */
  readonly offset: number;

  constructor(nanos: bigint, offset = 0) {
    super();
    if (nanos < START_OF_YEAR_1 || nanos >= START_OF_YEAR_10000) throw new CelError('timestamp overflow');
    this.nanos = nanos;
    this.offset = offset;
  }

  static fromMillis(millis: number): Timestamp {
    return new Timestamp(BigInt(Math.floor(millis)) * MILLISECOND);
  }

  /** `undefined` unless the text is in the form of RFC 3339. */
  static parse(text: string): Timestamp | undefined {
    const [, local = '', places = '', sign, hours = 0, minutes = 0] = RFC_3339.exec(text) ?? [];
    const date = new Date(`${local}Z`);
    // `Date` rolls 30 February over into March.
    if (Number.isNaN(date.getTime()) || !date.toISOString().startsWith(local)) return undefined;
    const offset = (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -1 : 1);
    const millis = BigInt(date.getTime() - offset * 60_000);
    return new Timestamp(millis * MILLISECOND + BigInt(places.slice(0, 9).padEnd(9, '0')), offset);
  }

  /** Since the Unix epoch, rounded down. */
  get millis(): number {
    return Number((this.nanos - START_OF_YEAR_1) / MILLISECOND + START_OF_YEAR_1 / MILLISECOND);
  }

  override equals(other: Value): boolean {
    return other instanceof Timestamp && other.nanos === this.nanos;
  }

  override toJson(): string {
    const local = new Date(this.millis + this.offset * 60_000).toISOString().slice(0, -5);
    const shift = new Date(Math.abs(this.offset) * 60_000).toISOString().slice(11, 16);
    const zone = this.offset === 0 ? 'Z' : `${this.offset < 0 ? '-' : '+'}${shift}`;
    return `${local}${fraction((this.nanos - START_OF_YEAR_1) % SECOND)}${zone}`;
  }
}

function fraction(nanos: bigint): string {
  return nanos === 0n ? '' : `.${String(nanos).padStart(9, '0').replace(/0+$/, '')}`;
}
