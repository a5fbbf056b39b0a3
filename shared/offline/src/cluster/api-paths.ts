import type { LabelSelector } from '@reeve/api';
import type { Json } from '@reeve/json';
import type { KindTable } from './kind-table.ts';
import type { ObjectStore } from './object-store.ts';

const PATH = /^\/(?:api|apis\/([^/]+))\/([^/]+)(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?\/?$/;
const TERM = /(!?)\s*([^\s,!=()]+)\s*(?:(!=|==?)\s*([^\s,]*)|(in|notin)\s*\(([^)]*)\))?/g;

/** Reads the `labelSelector` of a query string. */
function parseSelector(query: string): LabelSelector {
  const terms = [...query.matchAll(TERM)].map(([, not, key = '', comparison, value = '', membership, list = '']) => {
    if (!comparison && !membership) return { key, operator: not ? ('DoesNotExist' as const) : ('Exists' as const) };
    const operator = comparison === '!=' || membership === 'notin' ? ('NotIn' as const) : ('In' as const);
    return { key, operator, values: comparison ? [value] : list.split(',').map((each) => each.trim()) };
  });
  return { matchExpressions: terms };
}

/** What an API server that held these objects would answer to a GET. `undefined` is its 404. */
export function serve(url: string, kinds: KindTable, store: ObjectStore): Json | undefined {
  const [pathname = '', query] = url.split('?');
  const [, group = '', version, namespace, plural, name] = PATH.exec(pathname) ?? [];
  if (!version || !plural) return undefined;
  const [served] = kinds.select({ group, version, kind: '*', plural, subresource: '' });
  if (!served) return undefined;
  const { apiVersion, kind } = served;
  if (name) return store.get({ apiVersion, kind, namespace, name });
  const selector = parseSelector(new URLSearchParams(query).get('labelSelector') ?? '');
  const items = store.list({ apiVersion, kind, namespace, selector });
  return { apiVersion, kind: `${kind}List`, metadata: {}, items };
}
