import { unescape } from 'node:querystring';

const NAMESPACED_PATH = /^\/(?:api|apis\/[^/]+)\/[^/]+\/namespaces\/([^/]+)/;
const DOT_SEGMENT = /\/\.\.?(\/|$)/;
/** URL parsers drop or rewrite these, so the server would see another path than the one that was checked. */
const REWRITTEN = /^\/\/|[\\#\s\p{Cc}]/u;

/** Why a policy may not call `path`, judged as the API server will decode it. `home` confines it to a namespace. */
export function apiPathProblem(path: string, home: string | undefined): string | undefined {
  const [encoded = ''] = path.split('?');
  const decoded = unescape(encoded);
  if (DOT_SEGMENT.test(decoded)) return 'a urlPath cannot have . or .. as a segment';
  if (REWRITTEN.test(encoded)) return 'a urlPath cannot begin with //, nor hold \\, # or white space';
  if (home === undefined) return undefined;
  const namespace = NAMESPACED_PATH.exec(decoded)?.[1];
  if (namespace === undefined) {
    return `path ${encoded} does not contain a namespace segment, which is required for namespaced policies`;
  }
  if (namespace === home) return undefined;
  return `path ${encoded} refers to namespace ${namespace}, which is different from the policy namespace ${home}`;
}
