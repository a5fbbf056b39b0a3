import { duration, integer, text, toggle, type SettingsOf } from '@reeve/runtime';
import { Allowlist, Blocklist, DEFAULT_BLOCKLIST } from './destinations.ts';

export const outboundSettings = {
  httpBlocklist: {
    description: 'Addresses, CIDR ranges and host names that policies may not call. Replaces the default',
    placeholder: 'list',
    default: DEFAULT_BLOCKLIST,
    alias: 'FLAG_HTTP_BLOCKLIST',
    parse: (list: string) => new Blocklist(list),
  },
  httpAllowlist: {
    description: 'URL prefixes to which the calls of policies are confined',
    placeholder: 'list',
    default: '',
    alias: 'FLAG_HTTP_ALLOWLIST',
    parse: (list: string) => new Allowlist(list),
  },
  allowHttpInNamespacedPolicies: {
    ...toggle(false, 'Whether namespaced policies may call outside services'),
    alias: 'FLAG_ENABLE_HTTP_IN_NAMESPACED_POLICIES',
  },
  apiCallTimeout: duration('30s', 'How long a call to an outside service may take, redirects included'),
  maxApiCallResponseLength: integer(2_000_000, [1, 256_000_000], 'The most bytes that an outside service may answer'),
  apiCallTokenFile: {
    ...text('file', 'A bearer token for apiCall.service calls. Never one that the API server accepts'),
    alias: 'KYVERNO_SCOPED_TOKEN_PATH',
  },
};

export type OutboundSettings = SettingsOf<typeof outboundSettings>;
