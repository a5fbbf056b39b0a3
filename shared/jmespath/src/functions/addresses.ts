import { BlockList, isIP } from 'node:net';
import { functionError } from '../errors.ts';
import type { Environment } from '../evaluation.ts';
import { STRING } from './parameters.ts';
import { define, type Builtins } from './signature.ts';

const HOST_LABEL = '[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?';
const REGISTRY = `(?:${HOST_LABEL}(?:\\.${HOST_LABEL})*|\\[[a-fA-F0-9:]+\\])(?::\\d+)?`;
const PATH_PART = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const IMAGE_NAME = new RegExp(`^(?:${REGISTRY}/)?${PATH_PART}(?:/${PATH_PART})*$`);
const IMAGE =
  /^([^/]*\/[^:@]*)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128}))?$/;
const NAMES_A_REGISTRY = /^(?:localhost|[^/.:A-Z]*[.:A-Z][^/]*)\//;
const MAX_IMAGE_NAME_LENGTH = 512;

/** Loopback and private networks. Link-local addresses are external to Kyverno. */
const INTERNAL = new BlockList();
INTERNAL.addSubnet('127.0.0.0', 8);
INTERNAL.addSubnet('10.0.0.0', 8);
INTERNAL.addSubnet('172.16.0.0', 12);
INTERNAL.addSubnet('192.168.0.0', 16);
INTERNAL.addAddress('::1', 'ipv6');
INTERNAL.addSubnet('fc00::', 7, 'ipv6');

export const ADDRESS_FUNCTIONS: Builtins = {
  image_normalize: define([STRING], ([image], { environment }) => normalizeImage(image, environment)),
  is_external_url: define([STRING], ([url], { environment }) =>
    addressesOf(url, environment).every((address) => !INTERNAL.check(address, isIP(address) === 6 ? 'ipv6' : 'ipv4')),
  ),
};

/** Adds the default registry and tag. A digest displaces the tag, and `library/` is not added. */
function normalizeImage(image: string, environment: Environment): string {
  const { defaultRegistry = 'docker.io', enableDefaultRegistryMutation = true } = environment;
  const added = NAMES_A_REGISTRY.test(image) ? '' : `${defaultRegistry}/`;
  const [, name = '', tag = 'latest', digest] = IMAGE.exec(added + image) ?? [];
  if (name.length > MAX_IMAGE_NAME_LENGTH || !IMAGE_NAME.test(name)) {
    throw functionError('image_normalize', 'bad image: invalid reference format');
  }
  const shown = added === '' || enableDefaultRegistryMutation ? name : name.slice(name.indexOf('/') + 1);
  return digest === undefined ? `${shown}:${tag}` : `${shown}@${digest}`;
}

function addressesOf(url: string, environment: Environment): readonly string[] {
  const host = URL.canParse(url) ? new URL(url).hostname.replace(/^\[|\]$/g, '') : '';
  if (host === '') throw functionError('is_external_url', 'the argument is not a URL with a host');
  if (isIP(host) !== 0) return [host];
  if (host === 'localhost') return ['127.0.0.1'];
  const addresses = environment.resolveHost?.(host);
  if (addresses === undefined) throw functionError('is_external_url', 'host names cannot be resolved here');
  if (addresses.length === 0) throw functionError('is_external_url', 'no such host');
  return addresses;
}
