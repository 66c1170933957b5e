"""The word lists. Entries are separated by white space, and `_` stands for a space or a hyphen.

Letter case and Latin-1 accents are ignored. A label also matches with a plural `s`, a label of seven letters or more
also matches at the end of a compound, and a label that ends in `*` matches with any suffix.
"""

PASSWORD_LABELS = """password* pasword passwrd passwd passcode pass_word passwort* kennwort* mot_de_passe
    mots_de_passe contraseña senha palavra_passe parola_d_ordine parola_d_accesso wachtwoord* paswoord hasło hasła
    haslo lösenord* salasana* passord* adgangskode* kodeord* heslo hesla jelszó* jelszav* parolă şifre* geslo lozinka
    slaptažodis parool contrasenya парол κωδικός κωδικό 密码 密碼 パスワード 비밀번호 security_answer
    secret_answer memorable_word memorable_answer maiden_name sicherheitsantwort réponse_secrète respuesta_secreta
    pre_shared_key identified_by keymaterial tunnussana lykilorð pasfhocal cyfrinair pasahitza contrasinal
    fjalëkalim*"""
PASSPHRASE_LABELS = "passphrase pass_phrase phrase_de_passe phrase_secrète frase_de_contraseña wachtzin"
PASSWORD_ABBREVIATIONS = "pw ww pwd pword psw pswd mdp psk p_w"
QUESTION_LABELS = """security_question secret_question sicherheitsfrage question_secrète pregunta_de_seguridad
    account_recovery recovery_question challenge_question domanda_di_sicurezza pergunta_de_segurança
    beveiligingsvraag"""
ANSWER_LABELS = "answer antwort réponse respuesta"
USER_LABELS = "user username u admin root benutzer usuario email"  # `email` also matches a placeholder
NETWORK_LABELS = "wifi wi_fi wlan"
LOGIN_LABELS = """login log_in logon logged_in sign_in credential creds zugang zugangsdaten identifiant credenciales
    credenziali inloggegevens inlog inloggning user_pass auth"""
SEED_LABELS = """seed mnemonic seed_phrase seed_word recovery_phrase recovery_word backup_phrase secret_phrase
    wallet_word wallet ledger trezor metamask phrase_de_récupération frase_semilla frase_de_recuperación
    wiederherstellungsphrase herstelzin"""
RECOVERY_LABELS = """recovery_code backup_code back_up_code scratch_code fa_backup fa_recovery emergency_code
    one_time_code fa_code mfa_code recovery_key wiederherstellungscode wiederherstellungsschlüssel notfallcode
    code_de_secours codes_de_secours code_de_récupération codes_de_récupération códigos_de_recuperación
    códigos_de_respaldo códigos_de_recuperação codici_di_recupero codici_di_backup herstelcode kody_zapasowe
    återställningskod* reservkod* tan_liste"""
PIN_LABELS = """pin puk geheimzahl geheimnummer pincode pinkod* pinkoodi* code_secret code_confidentiel digicode
    lockbox lock_box keybox key_box keysafe key_safe keypad unlocks_with to_unlock disarm пин 暗証番号 opens_with
    tunnusluku geheimcode toegangscode nip código_secreto codice_segreto"""
COMBINATION_LOCK_LABELS = """padlock bike_lock combination_lock zahlenschloss fahrradschloss cadenas candado lucchetto
    cijferslot"""
LOCK_LABELS = "alarm safe gate door garage lock locker tresor alarmanlage haustür"
CARD_CODE_LABELS = "cvv cvc csc prüfziffer kartenprüfnummer cryptogramme"
ACCOUNT_LABELS = """account acct a_c sort_code routing card iban konto kontonummer* kontonr compte cuenta conta conto
    rekeningnummer konta tilinumero kreditkarte kartennummer ssn social_security national_insurance nino ni_number
    passport nhs tax_id tax_number utr tfn driving_licence driver_s_license steuer_id steuernummer reisepass passeport
    personalausweis sozialversicherungsnummer sécurité_sociale dni nif pasaporte codice_fiscale cpf bsn pesel
    personnummer* cpr henkilötunnus rodné_číslo"""
PHONE_LABELS = """phone telephone tel mobile mobil mob cell landline fax whatsapp telefon* handy portable teléfono
    móvil celular telemóvel cellulare puhelin tlf телефон 电话 手机 電話"""

# Nouns that name a secret only with a qualifier, or when the value is clearly one.
KEY_NOUNS = """key token secret bearer schlüssel clé clef chave chiave sleutel klucz nyckel* nøgle nøkkel avain klíč
    jeton secreto segredo ключ токен 密钥 sig signature cookie session sessionid salt serial licence license totp
    fa_seed totp_seed appid"""
PASSWORD_NOUNS = "pass clave passe parola lösen losung"
CODE_NOUNS = """code combination combo kombination combinaison código combinación codice combinazione kod kode koden
    koodi код"""

KEY_QUALIFIERS = """api access secret private priv auth client app consumer license licence product activation serial
    encryption signing master refresh bot webhook jwt totp otp fa mfa setup account service deploy personal vault
    lizenz produkt licencia licenza licentie licença produit activación cd steam windows office hmac admin shared"""
PASSWORD_QUALIFIERS = """wifi wi_fi wlan wpa wep network netzwerk wireless router admin root user db database sql
    mysql redis smtp mail email ftp ssh vpn nas login guest gast master sudo acceso"""
LABEL_SUFFIXES = "number nummer no nr code key word words phrase value base"
LOCK_WORDS = """door gate alarm safe lock unlock garage keypad entry entrance access building security voicemail phone
    ipad iphone tablet screen sim card bank shed locker suitcase disarm buzzer intercom padlock lockbox keysafe keybox
    tür haustür tor garagentor garagen tresor schloss zugangs sicherheits alarmanlage porte portail alarme immeuble
    entrée accès coffre cadenas puerta portal alarma caja candado acceso porta portão cofre cancello allarme
    cassaforte portone deur voordeur kluis poort toegangs drzwi bramy domofonu alarmu sejfu port dörr larm dør døren
    dörren ovi carte tarjeta carta karte bike apartment flat cabinet hälytys vchodu trezoru kellertür"""
PUBLIC_LABELS = """public_key pub_key publishable_key primary_key foreign_key cache_key sort_key partition_key row_key
    object_key idempotency_key citation_key cite_key host_key site_key page_token next_token serial_number
    parola_chiave palabra_clave zip_code post_code postal_code code_postal código_postal codice_postale kod_pocztowy
    area_code country_code error_code status_code exit_code return_code bank_code passwordless etc_passwd promo_code
    discount_code"""

# After a label these words show that the value describes the secret: `password manager: ...`, `token_limit = ...`.
ATTRIBUTE_WORDS = """manager managers policy policies rule rules length strength hint reset field file path url uri
    hash hashing expiry expires expiration age rotation requirement requirements prompt input form page screen
    protection protected generator complexity history change changed type name id ids count limit limits size format
    env var command cmd authentication auth label min max tips hygiene security sharing endpoint lifetime ttl usage
    header balance fee board fingerprint tip audit day entropy"""
# Before a value these words show that it is an identifier and no secret.
IDENTIFIER_WORDS = """commit hash sha sha1 sha256 sha512 md5 checksum digest integrity etag fingerprint id uuid guid
    user username benutzer benutzername ssid network model order invoice ticket tracking parcel ref reference isbn
    booking version build revision address public pub pubkey publickey cid video sku ean upc bestellnummer rechnung"""

PREPOSITIONS = """for to of on at in from für fürs zum zur vom von bei der du de des pour del para da das do dos di
    della dell per voor van till til hos på dla na k ke от для am im an fra ved pro od bij sur no em en"""
RELATIVE_WORDS = "i we you they he she that which since"
COPULAS = "is was remains ist lautet war est es era é è luidt är er jest je este heißt sera será"
ADVERBS = """now still just currently simply actually always probably literally again also jetzt nun immer noch
    maintenant toujours ahora agora ora nu nyt teraz teď le"""
CHANGE_VERBS = "change changed set reset updated switched geändert changé cambié cambiado mudei"
# These end a value in a sentence.
CONJUNCTIONS = """and but or so if for with without on at as since until because which when then all not btw by from
    und aber oder für mit bitte et mais ou pour avec y pero o para con e ma per mas com maar voor met och men og ja
    ale"""
# These are prose alone, but can begin a passphrase.
ADJECTIVES = """weak strong long short longer shorter good bad fine ok okay easy hard simple complex new old wrong
    right correct incorrect invalid valid empty blank null nil true false optional mandatory default standard usual
    unique random secure insecure safe unsafe private public different identical similar important essential necessary
    sufficient secret confidential awful stupid silly obvious dead one two three four six eight ten twelve"""
# A value that begins with one of these is prose.
PROSE_WORDS = """the an my your our his her their its it this that these those there here what whatever where how who
    why whose a i in en same other another some any each every both none nothing something no yes never only too very
    quite rather pretty much more most less least about under over behind inside above below into via like than after
    before out up down off to of is are was were be been being has have had do does don't doesn't can can't cannot
    will won't should must may might would could we you he she they me us them please see ask use check look find get
    got go enter type choose pick create generate change reset update rotate store save keep kept set sent send put
    call try need needs know knows known unknown forgot forgotten lost gone written hidden given shown taken chosen
    broken stolen held left told leave remember print read click open add make run done due enough ready case
    sensitive temporary permanent current previous minimum maximum min max characters chars letters digits words
    string str text int bool boolean bytes varchar number value field input hash required todo tbd tbc n/a bitwarden
    keepass keepassxc lastpass 1password dashlane keychain vault manager settings sticker label router fridge nicht
    kein keine der die das den dem ein eine im auf am bei beim zu sehr wie siehe steht liegt wird wurde ist hat
    vergessen geändert abgelaufen falsch sicher unsicher leer bekannt unbekannt erforderlich ändern mindestens neu alt
    bis schon seit leider nur secreta secreto segreta pessoal hemligt le la les un une du des dans sur sous chez pas
    trop très voir au à aucun obligatoire incorrect même celui demander el los las una muy ver está misma mismo
    demasiado incorrecta obligatoria segura débil guardada pedir preguntar il lo nel nella sul sulla non troppo vedi
    scaduta sbagliata stessa salvata dimenticata chiedere cambiata na não nao um uma muito mesma fraca forte errada
    salva expirada esquecida de het een op niet te zie staat hetzelfde verlopen vergeten gewijzigd onjuist w nie za
    takie zmienione patrz zapisane på inte ikke se samma samme för finns bytt ändrat ei sama katso vaihdettu liian v
    ve viz není stejné příliš в на не см last today yesterday mine yours ours theirs proton korrekt vereist streng
    svagt pendiente grep"""
