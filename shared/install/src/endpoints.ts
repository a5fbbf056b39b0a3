/** The keys of the ConfigMap `INSTALL-endpoints`. */
export type EndpointName = 'nats' | 'console';

/** An address that the CLI dials, or a Service in Reeve's namespace, which it reaches by port-forward. */
export type Endpoint = { url: string } | { service: string; port: number };

/** Reads `service/NAME:PORT`, or a URL without credentials. Further NATS servers may follow after commas. */
export function parseEndpoint(text: string): Endpoint {
  const [, service, port] = /^service\/([a-z0-9][-a-z0-9]*):(\d{1,5})$/.exec(text) ?? [];
  if (service) return { service, port: Number(port) };
  if (text.split(',').every((url) => /^(nats|tls|https?):\/\/[^\s@]+$/.test(url) && URL.canParse(url)))
    return { url: text };
  // The text is not repeated, since it may hold a password.
  throw new Error('it must be service/NAME:PORT, or a nats, tls, http or https URL without credentials');
}
