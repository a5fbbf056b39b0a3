// The floor for a webhook: it parses each review and allows it. Its certificate and port are in the environment.
import { createServer } from 'node:https';

createServer({ cert: process.env.CERTIFICATE, key: process.env.KEY }, (request, response) => {
  const chunks: Buffer[] = [];
  request
    .on('data', (chunk: Buffer) => chunks.push(chunk))
    .on('end', () => {
      const { apiVersion, kind, request: review } = JSON.parse(Buffer.concat(chunks).toString());
      const body = JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: true } });
      response
        .writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) })
        .end(body);
    });
}).listen(Number(process.env.PORT), '127.0.0.1', () => process.send!('listening'));
