import { servedKinds } from '@reeve/lookups';
import { selectsKind, type KindSelector, type Operation, type Rule } from '@reeve/engine';
import type { Discovery } from '@reeve/kube';
import { isSynchronised } from '@reeve/policies';

/** One resource, or subresource, for which the API server is to call. */
export interface Interest {
  group: string;
  version: string;
  resource: string;
  operations: readonly Operation[];
}

export type WebhookRule = {
  apiGroups: string[];
  apiVersions: string[];
  resources: string[];
  operations: string[];
  scope: '*';
};

async function resourcesOf(selector: KindSelector, discovery: Discovery): Promise<Omit<Interest, 'operations'>[]> {
  return (await servedKinds(discovery, selector)).flatMap((served) => {
    const version = /[*?]/.test(selector.version) ? '*' : served.version;
    const subresources = ['', ...served.subresources].filter((subresource) =>
      selectsKind(selector, { ...served, subresource }),
    );
    return subresources.map((each) => ({
      group: served.group,
      version,
      resource: each ? `${served.plural}/${each}` : served.plural,
    }));
  });
}

/** Empty when the cluster serves none of the rule's kinds. */
export async function interestsOf(rule: Rule, discovery: Discovery): Promise<Interest[]> {
  const operations: Operation[] = [...rule.matcher.operations, ...(isSynchronised(rule) ? (['DELETE'] as const) : [])];
  const resources = await Promise.all(rule.matcher.kinds.map((selector) => resourcesOf(selector, discovery)));
  return resources.flat().map((resource) => ({ ...resource, operations }));
}

/** Few rules in a fixed order, so that equal interests give an equal configuration. */
export function toWebhookRules(interests: readonly Interest[]): WebhookRule[] {
  const byResource = new Map<string, Interest>();
  for (const interest of interests) {
    const key = `${interest.group} ${interest.version} ${interest.resource}`;
    const operations = [...new Set([...(byResource.get(key)?.operations ?? []), ...interest.operations])].sort();
    byResource.set(key, { ...interest, operations });
  }
  const rules = new Map<string, WebhookRule>();
  for (const [, { group, version, resource, operations }] of [...byResource].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const key = `${group} ${version} ${operations.join()}`;
    const resources = [...(rules.get(key)?.resources ?? []), resource];
    rules.set(key, { apiGroups: [group], apiVersions: [version], resources, operations: [...operations], scope: '*' });
  }
  return [...rules.values()];
}
