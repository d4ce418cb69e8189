-- The keys and codes of those who were removed, and of those whom /link left with no account.
WITH shut_out AS (
    SELECT id FROM person
    WHERE NOT EXISTS (SELECT FROM identity WHERE identity.person = person.id)
       OR NOT (operator OR EXISTS (SELECT FROM membership WHERE membership.person = person.id))
), codes AS (
    DELETE FROM pairing_code WHERE coalesce(person, inviter) IN (SELECT id FROM shut_out)
)
DELETE FROM web_key WHERE person IN (SELECT id FROM shut_out);
