import type { Installation } from '@reeve/access';
import type { PolicyRef } from '@reeve/engine';
import { kindOfPrefix, POLICY_PREFIXES, type RequestInspector, type RequestSummary } from '@reeve/requests';
import { SettingError } from '@reeve/runtime';
import type { RequestFlags } from './command.ts';

export interface Selection {
  /** `undefined` for every namespace. */
  namespace?: string;
  policy?: PolicyRef;
  state?: string;
}

/** As `--policy` takes it: a CEL policy has its kind's prefix, since policies of two kinds may share a name. */
export function policyName({ kind, namespace, name }: PolicyRef): string {
  const prefix = POLICY_PREFIXES[kind];
  return `${prefix === POLICY_PREFIXES.Policy ? '' : `${prefix}:`}${namespace ? `${namespace}/` : ''}${name}`;
}

export function parsePolicy(text: string): PolicyRef {
  const [, prefix = POLICY_PREFIXES.Policy, namespace, name] = /^(?:(\w+):)?(?:([^/:]+)\/)?([^/:]+)$/.exec(text) ?? [];
  const kind = kindOfPrefix(prefix, namespace !== undefined);
  if (!name || !kind) {
    const forms = 'NAME or NAMESPACE/NAME, or gpol:NAME, mpol:NAME, ngpol:NAMESPACE/NAME or nmpol:NAMESPACE/NAME';
    throw new SettingError(`a policy must be named as ${forms}, not ${JSON.stringify(text)}`);
  }
  return namespace ? { kind, namespace, name } : { kind, name };
}

export function selectionOf(flags: RequestFlags, { contextNamespace }: Installation): Selection {
  return {
    namespace: flags.allNamespaces ? undefined : flags.namespace || contextNamespace,
    policy: flags.policy === undefined ? undefined : parsePolicy(flags.policy),
    state: flags.state,
  };
}

/** With nothing selected, says so on standard error, and whether other namespaces have something. */
export async function select(inspector: RequestInspector, selection: Selection): Promise<RequestSummary[]> {
  const { namespace, policy, state } = selection;
  const everywhere = (await inspector.list({ policy })).filter(
    (each) => !state || each.state === state || (state === 'failed' && each.state !== 'pending'),
  );
  const selected = everywhere.filter((each) => !namespace || each.namespace === namespace);
  if (selected.length === 0) {
    const elsewhere = everywhere.length > 0 ? ` Pass -A to see ${everywhere.length} elsewhere.` : '';
    const of = policy ? ` for ${policy.kind} ${JSON.stringify(policyName(policy))}` : '';
    console.error(
      `No requests found${of}${namespace ? ` in the namespace ${JSON.stringify(namespace)}` : ''}.${elsewhere}`,
    );
  }
  return selected;
}
