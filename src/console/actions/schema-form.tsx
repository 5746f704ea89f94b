import { type Schema, Validator } from '@cfworker/json-schema'
import { TextInput } from '@mantine/core'
import { Form } from '@rjsf/mantine'
import type { FieldProps, ValidatorType, WidgetProps } from '@rjsf/utils'
import { type ReactNode, useMemo } from 'react'
import { numberMark, toFormSchema, toInput } from './form-data.ts'

/** The API judges the input. The form asks only which alternative of a union a value is. */
const validator: ValidatorType = {
  isValid(schema, formData, { $defs, definitions }) {
    try {
      const whole = structuredClone({ $defs: $defs ?? {}, definitions: definitions ?? {}, ...schema }) as Schema
      return new Validator(whole, { defaultDraft: '7' }).validate(toInput(formData, Number)).valid
    } catch {
      // It throws on a value that is not yet given.
      return false
    }
  },
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
}

function Input({ id, label, hideLabel, schema, value, required, onChange }: WidgetProps): ReactNode {
  const isNumeric = [schema.type].flat().some((type) => type === 'number' || type === 'integer')
  return (
    <TextInput
      id={id}
      label={hideLabel ? undefined : label}
      aria-label={label || id}
      description={schema.description}
      placeholder={schema.format ?? (isNumeric ? String(schema.type) : undefined)}
      type={'sensitive' in schema && schema.sensitive ? 'password' : 'text'}
      autoComplete="off"
      required={required}
      value={String(value ?? '').replace(numberMark, '')}
      onChange={({ currentTarget: { value: typed } }) =>
        onChange(typed ? (isNumeric ? numberMark : '') + typed : undefined)
      }
    />
  )
}

function NumberField(props: FieldProps): ReactNode {
  const { StringField } = props.registry.fields
  return StringField && <StringField {...props} />
}

const fields = { NumberField }
const templates = { BaseInputTemplate: Input }
// A picker would rewrite a time in the browser's zone.
const widgets = { DateWidget: Input, DateTimeWidget: Input, TimeWidget: Input }
const uiSchema = { 'ui:submitButtonOptions': { norender: true } }
const defaults = { emptyObjectFields: 'populateRequiredDefaults', arrayMinItems: { populate: 'requiredOnly' } } as const

interface SchemaFormProps {
  schema: unknown
  data: unknown
  onChange(data: unknown): void
}

export function SchemaForm({ schema, data, onChange }: SchemaFormProps): ReactNode {
  return (
    <Form
      schema={useMemo(() => toFormSchema(schema), [schema])}
      formData={data}
      onChange={({ formData }) => onChange(formData)}
      experimental_defaultFormStateBehavior={defaults}
      tagName="div"
      {...{ validator, fields, templates, widgets, uiSchema }}
    />
  )
}
