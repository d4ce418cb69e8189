-- Sessions were cookies, which any other server on the host may have been sent.
DELETE FROM web_key WHERE kind = 'session';

-- The keys and codes of those who were removed, and of those whom /link left with no account.
WITH shut_out AS (
    SELECT id FROM person
    WHERE NOT EXISTS (SELECT FROM identity WHERE identity.person = person.id)
       OR NOT (operator OR EXISTS (SELECT FROM membership WHERE membership.person = person.id))
), codes AS (
    DELETE FROM pairing_code WHERE coalesce(person, inviter) IN (SELECT id FROM shut_out)
)
DELETE FROM web_key WHERE person IN (SELECT id FROM shut_out);

-- A raise that is in force stays so. An open card is for the one unit that it names.
ALTER TABLE spell ADD COLUMN times_data TEXT NOT NULL DEFAULT '';
UPDATE spell SET times_data = json_build_object('usd', times, 'tokens', times, 'turns', times, 'minutes', times)::text
    WHERE times > 1;
UPDATE ask SET subject = subject || ' ' || json_build_object(
        coalesce(substring(card_data FROM 'Raise allows [^$]*? (token|turn|minute)s? more') || 's', 'usd'), times + 1
    )::text
    FROM spell WHERE kind = 'budget' AND state = 'open' AND subject = spell.id::text;
ALTER TABLE spell DROP COLUMN times;
