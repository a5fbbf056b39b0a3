import type { KubeObject, LabelSelector } from '@reeve/api';
import type { ApiCall } from '@reeve/engine';
import type { Json } from '@reeve/json';
import type { Discovery } from '@reeve/kube';
import type { Read } from '@reeve/requests';
import * as z from 'zod';

const STORED_PATH =
  /^\/(?:api|apis\/(?<group>[^/]+))\/(?<version>[^/]+)\/(?:namespaces\/(?<namespace>[^/]+)\/)?(?<plural>[^/]+)(?:\/(?<name>[^/]+))?\/?$/;
const EQUALITY = /^([-\w./]+)==?([-\w.]*)$/;

const versionedSchema = z.object({ metadata: z.object({ resourceVersion: z.string() }) });
const listSchema = z.object({ items: z.array(versionedSchema) });

/** `undefined` for a query that asks for more than that some labels have some values. */
function selectorOf(query: URLSearchParams): LabelSelector | undefined {
  if (query.size > 1 || !query.has('labelSelector')) return undefined;
  const terms = (query.get('labelSelector') ?? '').split(',').map((term) => EQUALITY.exec(term.trim()));
  if (!terms.every((term) => term !== null)) return undefined;
  return { matchExpressions: terms.map(([, key = '', value = '']) => ({ key, operator: 'In', values: [value] })) };
}

/** The plain read of stored objects that an API call amounts to. `undefined` when no watch could follow the call. */
export async function readBehind(
  { method, path }: ApiCall,
  answer: Json | undefined,
  discovery: Discovery,
): Promise<{ read: Omit<Read, 'version'>; found: Pick<KubeObject, 'metadata'>[] } | undefined> {
  const [route = '', search = ''] = path.split('?');
  const parts = method === 'GET' ? STORED_PATH.exec(route)?.groups : undefined;
  const selector = selectorOf(new URLSearchParams(search));
  if (!parts || (search !== '' && (!selector || parts.name))) return undefined;
  const { group = '', version, plural, namespace } = parts;
  const name = parts.name && decodeURIComponent(parts.name);
  const found = name
    ? z.array(versionedSchema).safeParse(answer === undefined ? [] : [answer]).data
    : listSchema.safeParse(answer).data?.items;
  if (!found) return undefined;
  const [served] = await discovery.select(
    (each) => each.group === group && each.version === version && each.plural === plural,
  );
  if (!served?.verbs.includes('watch')) return undefined;
  return { read: { apiVersion: served.apiVersion, kind: served.kind, namespace, name, selector }, found };
}
