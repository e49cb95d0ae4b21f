import json
import os
import sys

import psycopg

order_id = int(sys.argv[1])

# The block commits when it ends, and rolls back if it raises.
with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
    connection.execute("insert into orders (id) values (%s)", [order_id])
    connection.execute(
        "select sendoff.send('emails', 'receipt', %s, options => %s)",
        [json.dumps({"order": order_id}), json.dumps({"attempts": 5})],
    )
