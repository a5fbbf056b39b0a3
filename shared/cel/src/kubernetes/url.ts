import { unescape } from 'node:querystring';
import { chargeLength } from '../cost.ts';
import { CelError } from '../errors.ts';
import { fn, method, type Overload } from '../overload.ts';
import { equals } from '../values/equality.ts';
import { mapOf } from '../values/maps.ts';
import { CelObject, type Value } from '../values/value.ts';

const TYPE = 'kubernetes.URL';
const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?/i;
const AUTHORITY = /^(?:[\w.:~!$&'()*+,;=%@-]*@)?(?:\[([^\]@]*)\]|([^\s@:[\\^`{|}]*))(?::(\d*))?$/;
const BAD_ESCAPE = /%(?![\da-f]{2})/i;
const ESCAPED_PATH = /^[\w.~!$&'()*+,;=:@/[\]%-]*$/;

/** Split as Go splits it. The WHATWG parser would add a path, drop a default port and change the case of the host. */
class Url extends CelObject {
  readonly typeName = TYPE;
  readonly text: string;
  readonly scheme: string;
  readonly authority: string;
  readonly path: string;
  readonly query: string;

  constructor(text: string) {
    super();
    const [, scheme = '', authority = '', path = '', query = ''] = PARTS.exec(text) ?? [];
    this.text = text;
    this.scheme = scheme.toLowerCase();
    this.authority = authority;
    this.path = path.startsWith('/') ? path : '';
    this.query = query;
  }

  override equals(other: Value): boolean {
    return other instanceof Url && equals(other.text, this.text);
  }
}

export const URLS: readonly Overload[] = [
  fn('isURL(string): bool', (text: string) => urlProblem(text) === undefined),
  fn(`url(string): ${TYPE}`, (text: string) => {
    const problem = urlProblem(text);
    if (problem) throw new CelError(`URL parse error during conversion from string: ${problem}`);
    return new Url(text);
  }),
  part('getScheme(): string', ({ scheme }) => scheme),
  part('getHost(): string', ({ authority }) => authority.slice(authority.lastIndexOf('@') + 1)),
  part('getHostname(): string', ({ authority }) => {
    const [, bracketed, name = ''] = AUTHORITY.exec(authority) ?? [];
    return bracketed ?? name;
  }),
  part('getPort(): string', ({ authority }) => AUTHORITY.exec(authority)?.[3] ?? ''),
  part('getEscapedPath(): string', ({ path }) =>
    ESCAPED_PATH.test(path) ? path : unescape(path).replace(/[^\w.~$&+,/:;=@-]+/g, percentEncode),
  ),
  part('getQuery(): map<string, list<string>>', ({ query }) => {
    const pairs = query.split('&').filter((pair) => !pair.includes(';') && !BAD_ESCAPE.test(pair));
    const values = new Map<string, string[]>();
    for (const [key, value] of new URLSearchParams(pairs.join('&'))) {
      const known = values.get(key);
      if (known) known.push(value);
      else values.set(key, [value]);
    }
    return mapOf([...values]);
  }),
];

/** A method that may scan the whole URL. */
function part(signature: string, read: (url: Url) => Value): Overload {
  return method(`${TYPE}.${signature}`, (url: Url) => {
    chargeLength(url.text.length);
    return read(url);
  });
}

/** Why the text is neither an absolute URL nor an absolute path. */
export function urlProblem(text: string): string | undefined {
  const { scheme, authority, path } = new Url(text);
  const problem = (reason: string): string => `parse ${JSON.stringify(text)}: ${reason}`;
  if (text === '') return problem('empty url');
  if (/[^ -~\x80-\uffff]/.test(text)) return problem('net/url: invalid control character in URL');
  if (scheme === '' && !text.startsWith('/')) return problem('invalid URI for request');
  if (BAD_ESCAPE.test(authority + path)) return problem('invalid URL escape');
  return AUTHORITY.test(authority) ? undefined : problem('invalid host or port');
}

function percentEncode(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}
