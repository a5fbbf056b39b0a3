/** The keys of the ConfigMap `INSTALL-endpoints`. */
export type EndpointName = 'nats' | 'console' | 'constraints';

/** An address that the CLI dials, or a Service in Reeve's namespace, which it reaches by port-forward. */
export type Endpoint = { url: string } | { service: string; port: number };

function isLoopbackPage(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname } = new URL(text);
  return /^https?:$/.test(protocol) && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/**
 * Reads `service/NAME:PORT`, or a URL without credentials. Further NATS servers may follow after commas. Any other
 * URL must be on loopback: it is sent the kubeconfig's token, and the workers may write ConfigMaps.
 */
export function parseEndpoint(name: EndpointName, text: string): Endpoint {
  const [, service, port] = /^service\/([a-z0-9][-a-z0-9]*):(\d{1,5})$/.exec(text) ?? [];
  if (service) return { service, port: Number(port) };
  if (name !== 'nats' && !isLoopbackPage(text))
    throw new Error('it must be service/NAME:PORT, or an http or https URL on loopback, since it is sent your token');
  if (text.split(',').every((url) => /^(nats|tls|https?):\/\/[^\s@]+$/.test(url) && URL.canParse(url)))
    return { url: text };
  // The text is not repeated, since it may hold a password.
  throw new Error('it must be service/NAME:PORT, or a nats, tls, http or https URL without credentials');
}
