import type { Lookups } from '@reeve/engine';
import { OutboundClient, outboundSettings } from '@reeve/outbound';
import { readSettings } from '@reeve/runtime';

/** Policies' calls to services, under the same guards and `REEVE_` variables as in a cluster. */
export const http: Lookups['http'] = new OutboundClient(readSettings(outboundSettings, {}, process.env)).http;
