export { Allowlist } from './destinations.ts';
export {
  credentialsIn,
  OutboundClient,
  OutboundError,
  type OutboundRequest,
  type OutboundResponse,
} from './outbound-client.ts';
export { outboundSettings, type OutboundSettings } from './settings.ts';
