// Mutual TLS in front of one mock broker, which is made to advertise this port in place of its own.
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createServer } from 'node:tls';

const [folder, port, brokerPort] = process.argv.slice(2);
const file = (name) => readFileSync(`${folder}/${name}`);
const address = (number) => Buffer.from([...Buffer.from('127.0.0.1'), 0, 0, number >> 8, number & 255]);
const options = { ca: file('ca.crt'), cert: file('server.crt'), key: file('server.key'), requestCert: true };

createServer(options, (client) => {
  const broker = connect(Number(brokerPort), '127.0.0.1');
  let unsent = Buffer.alloc(0);
  broker.on('data', (bytes) => {
    unsent = Buffer.concat([unsent, bytes]);
    while (unsent.length >= 4 && unsent.length >= 4 + unsent.readInt32BE()) {
      const reply = unsent.subarray(0, 4 + unsent.readInt32BE());
      unsent = unsent.subarray(reply.length);
      const at = reply.indexOf(address(Number(brokerPort)));
      if (at >= 0) address(Number(port)).copy(reply, at);
      client.write(reply);
    }
  });
  client.pipe(broker);
  client.on('error', () => broker.destroy());
  broker.on('error', () => client.destroy());
}).listen(Number(port), '127.0.0.1', () => console.log('listening'));
