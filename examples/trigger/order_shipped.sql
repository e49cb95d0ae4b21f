create function send_order_shipped() returns trigger language plpgsql as $$
begin
    perform sendoff.send('emails', 'order.shipped', json_build_object('order', new.id), key => new.id::text);
    return null;
end
$$;

create trigger order_shipped after update of status on orders
for each row when (new.status = 'shipped' and old.status is distinct from 'shipped')
execute function send_order_shipped();
