import { MemoryOutboxStore, createOutbox } from "sendoff";
import { BullModule } from "@nestjs/bullmq";
import { Queue } from "bullmq";

export const outbox = createOutbox({
  store: new MemoryOutboxStore(),
  onJobSaved: ({ jobName }) => console.log(`stored ${jobName}`),
});

// `BullModule.registerQueue` reads this as its module is imported, so import this file before any module.
BullModule.queueClass = outbox.queueClass(Queue);
